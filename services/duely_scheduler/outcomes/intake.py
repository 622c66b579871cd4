"""The events inbox. Every event of every partner passes here, so it reads little of each and drops most."""

from collections.abc import Sequence
from datetime import datetime
from typing import get_args
from uuid import UUID

from msgspec import Struct

from duely.results import RunState
from duely_bus.inbox import MOST_ROWS, Inbox
from duely_contracts.topics import EVENTS, Topic
from duely_platform.db.database import Transaction
from duely_platform.db.sql import columns, load_sql
from duely_scheduler.outcomes import last_runs, streaks

sql = load_sql(__file__, "intake")

# A start is no news: an earlier event has said that the run is unfinished.
_STATES = {f"run.{state}": state for state in get_args(RunState) if state != "started"}


class _Data(Struct, gc=False):
    sequence: int
    schedule_id: UUID | None = None
    nominal_at: datetime | None = None
    due_at: datetime | None = None


class News(Struct, gc=False):
    """The part of an event that the scheduler reads."""

    type: str
    time: datetime
    data: _Data


def _is_wanted(news: News) -> bool:
    # The first event of a run is the scheduler's own.
    return news.data.sequence > 1 and news.type in _STATES and bool(news.data.schedule_id and news.data.nominal_at)


async def _store(tx: Transaction, news: Sequence[News]) -> Sequence[News]:
    rows = [
        (data.schedule_id, data.nominal_at, data.sequence, _STATES[one.type], data.due_at or data.nominal_at, one.time)
        for one in news[:MOST_ROWS]
        for data in (one.data,)
    ]
    heard = columns(("ids", "times", "sequences", "states", "due_ats", "ats"), rows)
    if await sql.lock_schedules(tx, **heard) and (changed := await _record(tx, **heard)):
        await streaks.pause_where_too_long(tx, changed)
    # Last, since everything that locks both takes `schedules` before `last_runs`.
    await last_runs.sql.record(tx, **heard)
    return news[MOST_ROWS:]


_record = sql.rows("record", streaks.Outcome)

# However old an event is, the sequence that shows it to be a repeat is kept for as long as it could matter.
INBOX: Inbox[News] = Inbox("events", Topic(EVENTS.name, News, EVENTS.key), _store, _is_wanted, takes_old=True)
