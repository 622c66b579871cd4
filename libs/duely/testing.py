"""Runs a handler in a unit test, with the runner's own rules, no server and no real waiting."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import Any, Literal
from uuid import uuid4

from duely._trial_runner import CRASH_POINTS, Crashes, TrialRunner
from duely.errors import ApiError
from duely.exact_json import decode, encode
from duely.outcomes import Kind
from duely.registry import HANDLERS
from duely.results import RunState
from duely.run import Run, key_of_try
from duely_platform.durations import parse_duration
from duely_runner.policy import settle

__all__ = ["Report", "Trial"]

_SETTINGS = ("wait", "declines", "retry", "timeout", "expires_after", "idempotent")


@dataclass(frozen=True)
class Report:
    """How an attempt or a check ended. A check after which the handler ran to its end is a `success`."""

    outcome: Kind
    result: Any = None
    error: str | None = None


class Trial:
    """One run of a handler, on a clock that starts at `due_at`.

    The keywords `wait`, `declines`, `retry`, `timeout`, `expires_after` and `idempotent` are the job's settings, as the
    API spells them. Any other replaces what `Run` would say, such as `local_date`.

    The methods that are awaited call the handler. The others stand for the API's calls of the same names: they
    change the run and call nothing, and raise `ApiError` where the API would refuse.
    """

    def __init__(self, handler: Callable[..., Any] | str, payload: Any = None, **facts: Any) -> None:
        found = [one for one in HANDLERS.values() if handler in (one.function, one.name)]
        if not found:
            raise LookupError(f"{handler!r} has not been marked with @handler")
        settings = {name: facts.pop(name) for name in _SETTINGS if name in facts}
        # Otherwise a misspelt setting would show only as a handler that fails.
        if unknown := facts.keys() - {field.name for field in fields(Run)}:
            raise TypeError(f"{min(unknown)} is neither a field of Run nor one of {', '.join(_SETTINGS)}")
        usual = {"id": str(uuid4()), "partner_id": str(uuid4()), "job": found[0].name, "due_at": datetime.now(UTC)}
        self._runner = TrialRunner(found[0], settings, {**usual, "payload_json": _text(payload), **facts})

    async def run(
        self, *, crash_before: str | None = None, crash_after: str | None = None, crash_after_undo: str | None = None
    ) -> RunState:
        """Make attempts, checks and undos until the run ends, needs review, or waits for a report or its next try.

        Each keyword names a step at which the worker dies, once: just before the step's action, or just after the
        action or the undo, with nothing stored of how that ended.
        """
        crashes = _crashes(crash_before, crash_after, crash_after_undo)
        await self._runner.work(None, crashes)
        for what, name in crashes:
            raise LookupError(f"the run is {self.state}, and never came to the crash {CRASH_POINTS[what]} step {name}")
        return self.state

    async def advance(self, duration: str | float | timedelta) -> RunState:
        """Let this much time pass, such as `"P3D"`, and do all that falls due in it."""
        await self._runner.work(self.now + parse_duration(duration), set())
        return self.state

    async def attempt(self, *, crash_after: str | None = None, timeout: float = 30) -> Report:
        """Call the handler now, whatever the run's state. `crash_after` is as for `run`."""
        return await self._by_hand(False, timeout, _crashes(None, crash_after, None))

    async def check(self, *, timeout: float = 30) -> Report:
        """Ask the check of the open step now, or else the handler's own, whatever the run's state."""
        return await self._by_hand(True, timeout, set())

    def report(
        self,
        outcome: Literal["applied", "declined", "reversed"],
        *,
        try_number: int | None = None,
        step: str | None = None,
        result: Any = None,
        reason: str | None = None,
        final: bool = False,
    ) -> RunState:
        """Say how a try has ended. A mock may also call this during the handler's call, as an early report."""
        _require_one_of(outcome, "applied", "declined", "reversed")
        text, final = None if result is None else _text(result), final and outcome == "declined"
        said = {"outcome": outcome, "result": text, "reason": reason, "final": final}
        return self._decide(lambda case: self._runner.after_report(try_number, step, **said))

    def heartbeat(self) -> bool:
        """Say that the work goes on. Returns whether the partner is asked to stop it."""
        self._runner.heartbeat()
        return self._runner.run.cancelling or self.state in ("cancelled", "failed", "skipped")

    def cancel(self) -> RunState:
        return self._decide(lambda case: settle.cancel(case.run, "cancelled on request", case.now))

    def reconcile(self) -> RunState:
        return self._decide(settle.reconcile)

    def resolve(
        self,
        outcome: Literal["applied", "not_applied"],
        *,
        result: Any = None,
        retry: bool = False,
        step: str | None = None,
    ) -> RunState:
        """Give a person's verdict on the undo that did not finish, or else the open step, or else the run."""
        _require_one_of(outcome, "applied", "not_applied")
        self._runner.resolve(outcome == "applied", _text(result), retry, step)
        return self.state

    def retry(self, *, payload: Any = None) -> RunState:
        """Retry a failed run, or bring forward the next attempt or try. A `payload` replaces the run's."""
        text = _text(payload)
        self._decide(lambda case: settle.retry(case, new_payload=payload is not None))
        if payload is not None:
            self._runner.facts["payload_json"] = text
            self._runner.steps.forget_repeatable()
        return self.state

    @property
    def id(self) -> str:
        return str(self._runner.facts["id"])

    @property
    def state(self) -> RunState:
        return self._runner.run.state

    @property
    def result(self) -> Any:
        return decode(self._runner.run.result or "null")

    @property
    def error(self) -> str | None:
        return self._runner.run.error

    @property
    def attempts(self) -> int:
        return self._runner.run.attempt

    @property
    def try_number(self) -> int:
        return self._runner.run.try_number

    @property
    def idempotency_key(self) -> str:
        """Of the latest try."""
        return key_of_try(self.id, self.try_number)

    @property
    def steps(self) -> dict[str, Any]:
        """The results of the steps that have finished, and have not been undone."""
        return {name: decode(result) for name, result in self._runner.steps.results().items()}

    @property
    def events(self) -> list[str]:
        """The types of the run's events so far, such as `run.declined`."""
        return list(self._runner.events)

    @property
    def now(self) -> datetime:
        return self._runner.now

    @property
    def next_at(self) -> datetime | None:
        """When the next attempt, check or try is due, or the wait times out."""
        return self._runner.run.ready_at or self._runner.run.wake_at

    def _decide(self, decision: Callable[[settle.Case], Any]) -> RunState:
        self._runner.decide(decision)
        return self.state

    async def _by_hand(self, checking: bool, timeout: float, crashes: Crashes) -> Report:
        ending = await self._runner.call_by_hand(checking, timedelta(seconds=timeout), crashes)
        return Report(ending.outcome, decode(encode(ending.result)), ending.error)


def _crashes(*names: str | None) -> Crashes:
    return {(what, name) for what, name in zip(CRASH_POINTS, names, strict=True) if name is not None}


def _require_one_of(outcome: str, *allowed: str) -> None:
    if outcome not in allowed:
        raise ApiError(422, f"outcome: must be one of {', '.join(allowed)}")


def _text(value: Any) -> str:
    return encode(value).decode()
