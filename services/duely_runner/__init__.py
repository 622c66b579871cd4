"""The durable job queue: stores runs, calls their jobs, and reconciles before it retries."""
