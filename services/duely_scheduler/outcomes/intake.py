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
from duely_scheduler.outcomes import streaks

sql = load_sql(__file__, "intake")

# A start is no news: an earlier event has said that the run is unfinished.
_STATES = {f"run.{state}": state for state in get_args(RunState) if state != "started"}


class _Data(Struct, gc=False):
    sequence: int
    schedule_id: UUID | None = None
    nominal_at: datetime | None = None


class News(Struct, gc=False):
    """The part of an event that the scheduler reads."""

    type: str
    data: _Data


def _is_wanted(news: News) -> bool:
    # The first event of a run is the scheduler's own.
    return news.data.sequence > 1 and news.type in _STATES and news.data.schedule_id is not None


async def _store(tx: Transaction, news: Sequence[News]) -> Sequence[News]:
    rows = [
        (one.data.schedule_id, one.data.nominal_at, one.data.sequence, _STATES[one.type]) for one in news[:MOST_ROWS]
    ]
    heard = columns(("ids", "times", "sequences", "states"), rows)
    if await sql.lock_schedules(tx, **heard) and (changed := await _record(tx, **heard)):
        await streaks.pause_where_too_long(tx, changed)
    return news[MOST_ROWS:]


_record = sql.rows("record", streaks.Outcome)

# However old an event is, the sequence that shows it to be a repeat is kept for as long as it could matter.
INBOX: Inbox[News] = Inbox("events", Topic(EVENTS.name, News, EVENTS.key), _store, _is_wanted, takes_old=True)
