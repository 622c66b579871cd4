"""The audit log: each service keeps the changes that it has made for requests, and the gateway lists them as one."""
