"""Duely's public Python API: call Duely, verify its calls to you, and write handlers and listeners."""

from importlib import import_module
from typing import TYPE_CHECKING

from duely.errors import ApiError, BadSignature, DuelyError, PastDeadline, StillRunning, Unreachable
from duely.outcomes import Applied, Declined, NotApplied, Pending, Permanent, Transient, Unknown, Verdict
from duely.registry import handler, listener
from duely.run import Run, SyncRun

if TYPE_CHECKING:
    from duely.async_client import AsyncClient
    from duely.client import Client
    from duely.verify import verify_call, verify_event
else:
    # Loaded on first use: every service and handler imports this package, and needs none of them.
    _LAZY = {
        "AsyncClient": "duely.async_client",
        "Client": "duely.client",
        "verify_call": "duely.verify",
        "verify_event": "duely.verify",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'duely' has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)


__all__ = [
    "ApiError",
    "Applied",
    "AsyncClient",
    "BadSignature",
    "Client",
    "Declined",
    "DuelyError",
    "NotApplied",
    "PastDeadline",
    "Pending",
    "Permanent",
    "Run",
    "StillRunning",
    "SyncRun",
    "Transient",
    "Unknown",
    "Unreachable",
    "Verdict",
    "handler",
    "listener",
    "verify_call",
    "verify_event",
]
