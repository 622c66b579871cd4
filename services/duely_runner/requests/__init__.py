"""What a job sends to an endpoint, and how the reply is read, where the job says so itself. No I/O."""
