"""Restores: what the five services have found, the resume, and what the gateway itself gets back."""
