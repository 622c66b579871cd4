"""Runs a handler in a unit test, with no server. Steps behave as in the runner, and are kept in memory."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from duely.exact_json import decode, encode
from duely.outcomes import Kind
from duely.registry import HANDLERS
from duely_hosting.invoke import invoke
from duely_hosting.journal import Journal
from duely_hosting.step_state import Entry, StepState
from duely_hosting.steps import Steps

__all__ = ["Report", "Trial"]


@dataclass(frozen=True)
class Report:
    """How an attempt or a check ended. A check after which the handler ran to its end is a `success`."""

    outcome: Kind
    result: Any = None
    error: str | None = None


class Trial:
    """One run of a handler, moved on by hand. `facts` replace what `Run` would say, such as `local_date`."""

    def __init__(self, handler: Callable[..., Any] | str, payload: Any = None, **facts: Any) -> None:
        found = [one for one in HANDLERS.values() if handler in (one.function, one.name)]
        if not found:
            raise LookupError(f"{handler!r} has not been marked with @handler")
        self._handler = found[0]
        usual = {"id": str(uuid4()), "partner_id": str(uuid4()), "job": found[0].name, "due_at": datetime.now(UTC)}
        self._facts = {**usual, "payload_json": encode(payload).decode(), **facts}
        self._results: dict[str, str] = {}
        self._state = StepState()
        self.attempts = 0

    @property
    def id(self) -> str:
        return str(self._facts["id"])

    @property
    def steps(self) -> dict[str, Any]:
        """The results of the steps that have finished."""
        return {name: decode(result) for name, result in self._results.items()}

    async def attempt(self, *, crash_after: str | None = None, timeout: float = 30) -> Report:
        """Call the handler. With `crash_after`, that step has its effect and the worker dies before storing it."""
        self.attempts += 1
        return await self._pass(False, crash_after, timeout)

    async def check(self, *, timeout: float = 30) -> Report:
        """Reconcile: ask the check of the open step, or else the handler's own."""
        return await self._pass(True, None, timeout)

    async def _pass(self, checking: bool, crash_after: str | None, timeout: float) -> Report:
        async def store(entry: Entry, state: StepState) -> None:
            if entry.what == "finished":
                if entry.step.name == crash_after:
                    steps.stop(f"crashed after step {crash_after}")
                self._results[entry.step.name] = entry.result or "null"
            self._state = state

        steps = Steps(Journal(self._state, store), dict(self._results), checking, self._handler.idempotent)
        facts = {"attempt": self.attempts, "deadline": datetime.now(UTC) + timedelta(seconds=timeout), **self._facts}
        ending = await invoke(self._handler, facts, steps, asyncio.get_running_loop().time() + timeout)
        return Report(ending.outcome, decode(encode(ending.result)), ending.error)
