"""The two timers of the dispatch pass: the ticker in each replica, and `duely tick`. Either is enough alone."""

import time
from functools import partial

from prometheus_client import Gauge
from pydantic import BaseModel

from duely_bus import outbox
from duely_platform.db.database import Database
from duely_platform.db.slow_looks import NO_MARK
from duely_platform.recovery.hold import Recovery
from duely_scheduler.cycles import downtime
from duely_scheduler.dispatch.passes import Head, dispatch, sql

_LONGEST_WAIT_SECONDS = 1.0
_LOCKED_SECONDS = 0.01
_TICK_SECONDS = 5.0
_KEEPING_UP_SECONDS = 0.2


OVERDUE = Gauge("duely_schedule_overdue_seconds", "How long the most overdue schedule has waited for dispatch.")


class Tick(BaseModel):
    dispatched: int
    more: bool


async def seconds_overdue(db: Database) -> float:
    return max(-(await sql.seconds_until_due(db, mark=NO_MARK) or 0.0), 0.0)


async def dispatch_once_caught_up(recovery: Recovery, head: Head | None = None) -> float:
    """A wait for Kafka or for a recall is no downtime: it makes cycles late, and never missed."""
    if not recovery.is_up_to_date:
        await downtime.note_dispatch(recovery.db, None)
    return await recovery.once_caught_up(partial(dispatch_or_wait, recovery.db, head))()


async def dispatch_or_wait(db: Database, head: Head | None = None) -> float:
    """One pass. Returns the seconds until the next is worth trying."""
    head = head or Head()
    if settling := await downtime.seconds_to_settle(db):
        return min(settling, _LONGEST_WAIT_SECONDS)
    if (await dispatch(db, head=head)).advanced:
        # Dispatch takes turns among partners, and the outbox does not. So a backlog had better wait here.
        behind: float = await outbox.sql.age(db)
        return 0 if behind < _KEEPING_UP_SECONDS else _KEEPING_UP_SECONDS
    wait: float | None = await sql.seconds_until_due(db, mark=head.mark)
    if wait is None:
        return _LONGEST_WAIT_SECONDS
    # Due and yet not ours: it has only just come due, or another replica's pass holds it.
    return min(wait, _LONGEST_WAIT_SECONDS) if wait > 0 else _LOCKED_SECONDS


async def dispatch_all(db: Database, seconds: float = _TICK_SECONDS) -> Tick:
    """Passes until nothing is due, or for so long that the caller had better ask again."""
    deadline = time.monotonic() + seconds
    dispatched = 0
    while (done := await dispatch(db)).advanced:
        dispatched += done.dispatched
        if time.monotonic() >= deadline:
            return Tick(dispatched=dispatched, more=True)
    return Tick(dispatched=dispatched, more=False)
