"""The scheduler: keeps schedules, and turns each due time into one activation."""
