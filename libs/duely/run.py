"""What a handler is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import Any, Protocol

from duely.exact_json import decode

Action = Callable[[], Any]
Undo = Callable[[Any], Any]


class _Steps(Protocol):
    """Supplied by whatever calls the handler: the runner, or `duely.testing`."""

    async def step(
        self, name: str, action: Action, once: bool | None, reconcile: Action | None, undo: Undo | None
    ) -> Any: ...


def key_of_try(run_id: object, try_number: int) -> str:
    return str(run_id) if try_number == 1 else f"{run_id}.{try_number}"


@dataclass
class _Facts:
    id: str  # The same in every attempt and try: pass it on as the reference that a check or a report names.
    partner_id: str
    job: str
    attempt: int
    deadline: datetime  # Nothing may take effect after this. Pass it on to what you call.
    due_at: datetime
    payload_json: str
    _steps: _Steps = field(repr=False)
    nominal_at: datetime | None = None
    schedule_id: str | None = None
    external_id: str | None = None
    batch_id: str | None = None
    index: int | None = None
    timezone: str | None = None
    local_date: date | None = None  # The date that the order is for, in `timezone`.
    previous_nominal_at: datetime | None = None  # Of the schedule's cycle before this one.
    try_number: int = 1  # Rises after each decline.
    labels: dict[str, str] = field(default_factory=dict)  # Of its schedule, its batch or the one-off itself.

    @property
    def idempotency_key(self) -> str:
        """The same in every attempt of a try, and new in the next, so that no provider replays an old decline."""
        return key_of_try(self.id, self.try_number)

    @cached_property
    def payload(self) -> Any:
        """`payload_json`, decoded. A number with a fraction is a Decimal, never a float."""
        return decode(self.payload_json)


class Run(_Facts):
    """The argument of an async handler."""

    async def step(
        self,
        name: str,
        action: Action,
        *,
        once: bool | None = None,
        reconcile: Action | None = None,
        undo: Undo | None = None,
    ) -> Any:
        """Call `action` and store its result as JSON. A later attempt gets the stored result instead.

        A step that is cut short is in doubt until `reconcile`, a report or a person gives a `Verdict`, unless
        `once=False` or an idempotent handler declares it safe to repeat. `once=True` also says that its effect
        matters: while that stands, the run cannot end `failed`. `undo` is called with the result, to take the effect
        back, before the run ends `failed` or `cancelled`.
        """
        return await self._steps.step(name, action, once, reconcile, undo)


class SyncRun(_Facts):
    """The argument of a plain handler, which has a thread to itself."""

    def step(
        self,
        name: str,
        action: Action,
        *,
        once: bool | None = None,
        reconcile: Action | None = None,
        undo: Undo | None = None,
    ) -> Any:
        """As `Run.step`, with plain functions."""
        # In a thread the journal blocks instead of suspending, so one `send` runs the whole step.
        coroutine = self._steps.step(name, action, once, reconcile, undo)
        try:
            coroutine.send(None)
        except StopIteration as end:
            return end.value
        coroutine.close()
        raise TypeError(f"step {name} is async, so its handler must be too")
