"""Notices that a service's data has gone back, and holds its work until the operator resumes."""
