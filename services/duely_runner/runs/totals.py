"""How many runs match a filter and how much they are for, by job, state and cause. The work is bounded."""

import asyncio
from collections import defaultdict
from functools import partial
from uuid import UUID

from msgspec import Struct
from pydantic import BaseModel, Field

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.http.paging import PageRequest
from duely_runner.policy.states import State
from duely_runner.runs import amounts
from duely_runner.runs.amounts import Amount, MoneyFields, Sums
from duely_runner.runs.search import Search

sql = load_sql(__file__, "totals")

MOST_RUNS = 10_000
_MOST_BYTES = 16 * 1024 * 1024


class RunGroup(BaseModel):
    job: str
    job_id: UUID
    state: State
    cause: str | None = Field(description="The start of their `error`, as the filter `cause` takes it.")
    count: int
    amounts: list[Amount] = Field(description="One sum for each currency.")
    without_amount: int = Field(description="How many of the runs are not in those sums.")


class RunTotals(BaseModel):
    count: int
    more: bool = Field(description="More runs may match. At most the latest 10,000 are counted.")
    groups: list[RunGroup] = Field(description="The largest first.")


class _Counted(Struct, gc=False):
    job_id: UUID
    state: State
    error: str | None
    has_records: bool
    payload: str | None


_latest = sql.rows("latest", _Counted)


def cause_of(error: str | None) -> str | None:
    """What many runs have in common, such as `HTTP 500`. `matching_run` cuts an error in the same way."""
    return error.partition(": ")[0].partition("; ")[0] if error else None


async def read(db: Database, wanted: Search) -> RunTotals:
    rows, gave_up_at = await wanted.page(db, partial(_latest, most_bytes=_MOST_BYTES), PageRequest(MOST_RUNS, None))
    counted = rows[:MOST_RUNS]
    jobs = await amounts.fields_of(db, (row.job_id for row in counted))
    groups = await asyncio.to_thread(_grouped, counted, jobs)
    return RunTotals(count=len(counted), more=len(rows) > MOST_RUNS or gave_up_at is not None, groups=groups)


def _grouped(rows: list[_Counted], jobs: dict[UUID, MoneyFields]) -> list[RunGroup]:
    found: dict[tuple[UUID, State, str | None], list[Sums]] = defaultdict(list)
    for row in rows:
        sums = amounts.of_payload(row.payload, row.has_records, jobs[row.job_id])
        found[row.job_id, row.state, cause_of(row.error)].append(sums)
    groups = []
    for (job_id, state, cause), each in found.items():
        total: Sums = {}
        for sums in each:
            amounts.add_to(total, sums)
        figures = {"count": len(each), "amounts": amounts.shown(total), "without_amount": each.count({})}
        groups.append(RunGroup(job=jobs[job_id].name, job_id=job_id, state=state, cause=cause, **figures))
    return sorted(groups, key=lambda group: -group.count)
