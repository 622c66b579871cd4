"""Duely's public Python API: write handlers and listeners with it."""

from duely.outcomes import Applied, NotApplied, Permanent, Transient, Unknown, Verdict
from duely.registry import handler, listener
from duely.run import Run, SyncRun

__all__ = [
    "Applied",
    "NotApplied",
    "Permanent",
    "Run",
    "SyncRun",
    "Transient",
    "Unknown",
    "Verdict",
    "handler",
    "listener",
]
