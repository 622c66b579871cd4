"""The audit log, read from all five services as one list."""
