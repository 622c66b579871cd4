"""`pause_after_failures`. A streak is the failed and reversed cycles between two that are done or unfinished."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Transaction
from duely_platform.db.sql import columns, load_sql
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.schedules import own_pauses
from duely_scheduler.schedules.row import TOO_MANY_FAILURES, TimedSubject

sql = load_sql(__file__, "streaks")

# A cycle that is cancelled or skipped can join the streaks on either side of it.
_LENGTHENING = ("failed", "reversed", "cancelled", "skipped")
# A resume or a delete removes a schedule's outcomes at once, so a frequent one may not keep a month of them.
MOST_SUCCESSES = 5000
_RUNS_BETWEEN_TRIMS = 1000


class Outcome(Struct, gc=False):
    schedule_id: UUID
    nominal_at: datetime
    state: str


class _Paused(TimedSubject, gc=False):
    error: str


_pause = sql.rows("pause", _Paused)


async def follow(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    """Begin to count the cycles that these have just fired. Before their plans are stored."""
    if afresh := [one for one in schedules if one.counts_afresh]:
        await sql.forget(tx, ids=[one.row.id for one in afresh])
    for one in afresh:
        one.plan.counted_since = one.now
    counting = [one for one in schedules if one.row.pause_after_failures]
    runs = [fired.run for one in counting for fired in one.fired if fired.origin != "trigger"]
    if runs:
        await sql.follow(tx, ids=[run.schedule_id for run in runs], times=[run.nominal_at for run in runs])
    if long := [one.row.id for one in counting if one.row.runs % _RUNS_BETWEEN_TRIMS < len(one.fired)]:
        await sql.trim(tx, ids=long, kept=MOST_SUCCESSES)


async def pause_where_too_long(tx: Transaction, changed: Sequence[Outcome]) -> None:
    """Their schedules must be locked."""
    if not (ends := [(one.schedule_id, one.nominal_at) for one in changed if one.state in _LENGTHENING]):
        return
    if paused := await _pause(tx, **columns(("ids", "times"), ends), prefix=TOO_MANY_FAILURES):
        await sql.forget(tx, ids=[one.id for one in paused])
        await own_pauses.announce(tx, [(one, one.now, one.error) for one in paused])
