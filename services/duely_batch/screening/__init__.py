"""Leaves out the records that would pay an order again.

A batch is screened when its file has been read, and again whenever it is about to send: after an approval, at its
`start_at` and on a redrive. A partner's batches are screened one at a time, and only screening lets a record be sent.
So of two records for one order, the second to be screened sees the first.

A record *stands* if it has succeeded, was reversed, is in doubt or is pending. A batch *waits* while it is held,
scheduled or about to be screened. When a batch is about to send, the unsent records of those that wait do not stand:
their own screening will leave them out, and they may yet be cancelled.
"""
