"""Brings back what a restore has made the batch service forget.

A batch's *manifest*, in the object store, says how its file is read and what was decided. The topic `batch.records`
says which of its records were sent. Those become tasks that wait, so they stand against every repeat and are not sent
again, and the runner's results then settle them as usual.
"""
