"""Gets back what a restore has made the scheduler forget."""
