"""What becomes of the runs that were dispatched, and what follows from it."""
