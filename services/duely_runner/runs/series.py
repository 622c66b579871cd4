"""Runs and their lateness over time."""

from datetime import datetime, timedelta
from uuid import UUID

from msgspec import Struct
from pydantic import BaseModel, Field

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import invalid
from duely_runner.policy.states import MOVES, State
from duely_runner.runs.search import reading

sql = load_sql(__file__, "series")

MOST_PERIODS = 1000


class _Counted(Struct):
    period: int | None
    states: list[State]
    counts: list[int]
    lateness: list[float] | None


_counted = sql.rows("tally", _Counted)


class Lateness(BaseModel):
    """Seconds from due to the first attempt, or to now for a run that still waits. A batch's records are left out."""

    p50: float
    p99: float


class Tally(BaseModel):
    counts: dict[State, int] = Field(description="By the state that the runs are in now.")
    lateness: Lateness | None


class Period(Tally):
    since: datetime = Field(serialization_alias="from", description="Its runs were due at or after this.")


class Series(Tally):
    items: list[Period] = Field(description="The earliest first, with the empty ones.")


async def read(
    db: Database, partner_id: UUID, job_ids: list[UUID] | None, since: datetime, until: datetime, step: timedelta
) -> Series:
    if until <= since:
        raise invalid("until", "must be after from")
    if step < timedelta(seconds=1):
        raise invalid("step", "must be at least a second")
    periods = -((since - until) // step)
    if periods > MOST_PERIODS:
        raise invalid("step", f"gives {periods:,} periods, and the limit is {MOST_PERIODS:,}")
    where = {"partner_id": partner_id, "job_ids": job_ids, "since": since, "until": until}
    async with reading(db) as tx:
        rows = {row.period: row for row in await _counted(tx, **where, step=step, states=list(MOVES))}
    items = [Period(since=since + n * step, **dict(_tally(rows.get(n)))) for n in range(periods)]
    return Series(items=items, **dict(_tally(rows.get(None))))


def _tally(row: _Counted | None) -> Tally:
    counts = dict.fromkeys(MOVES, 0) | (dict(zip(row.states, row.counts, strict=True)) if row else {})
    late = row.lateness if row else None
    return Tally(counts=counts, lateness=Lateness(p50=late[0], p99=late[1]) if late else None)
