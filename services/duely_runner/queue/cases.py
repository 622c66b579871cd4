"""Locks runs that no worker is settling, and reads what `settle` needs to know beside them."""

from collections.abc import Sequence
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_runner.jobs.store import by_ids, rules_of
from duely_runner.policy.run import Case, LockedRun
from duely_runner.queue import tables
from duely_runner.restores import doubts

sql = load_sql(__file__, "cases")


class _Resolved(Struct):
    run_id: UUID
    attempt: int


_resolved = sql.rows("resolved", _Resolved)
read = sql.rows("read", LockedRun)  # with no lock, to show what a decision would do


async def lock(tx: Transaction, partner_id: UUID, ids: list[UUID], to_cancel: bool = False) -> dict[UUID, Case]:
    rows = await tables.lock(tx, ids, partner_id)
    return await of(tx, await doubts.weigh(tx, rows, rows[0].now, to_cancel=to_cancel) if rows else rows)


async def of(tx: Transaction, rows: Sequence[LockedRun]) -> dict[UUID, Case]:
    found = await by_ids(tx, ids=list({row.job_id for row in rows}))
    jobs = {job.id: (rules_of(job), job.deleted_at is not None) for job in found}
    # A statement of its own, so that it sees a decision that the lock has waited for.
    resolved = {row.run_id: row.attempt for row in await _resolved(tx, ids=[row.id for row in rows])}
    return {row.id: Case(row, *jobs[row.job_id], resolved.get(row.id), row.now) for row in rows}
