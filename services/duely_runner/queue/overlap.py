"""Schedules whose runs may not overlap. Such a run is stored as *queued*, and is then skipped or released.

A run blocks the next while it is ready, retrying, waiting or leased. One that needs review blocks nothing.
"""

from collections.abc import Sequence

from duely_contracts.activations import Activation
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_runner.policy.run import LockedRun
from duely_runner.queue import moves

sql = load_sql(__file__, "overlap")

_IDLE_SECONDS = 1.0

_lock_overlapping = sql.rows("lock_overlapping", LockedRun)


async def apply(tx: Transaction, activations: Sequence[Activation]) -> None:
    """Skip each newly queued run whose schedule says `skip` and still has an earlier run unfinished."""
    if not activations:
        return
    tx.wake(moves.RELEASE)
    ids = [one.run_id for one in activations if one.overlap == "skip"]
    if ids and (rows := await _lock_overlapping(tx, ids=ids)):
        now, error = rows[0].now, "an earlier run of its schedule was unfinished"
        await moves.save(tx, [(run, run.to("skipped", now, error=error)) for run in rows], now)


async def release_once(db: Database) -> float:
    """Make ready the first queued run of each schedule that has nothing else unfinished."""
    if await sql.any_queued(db):
        async with db.transaction() as tx:
            # Two replicas could each see a different run as the first.
            await sql.lock_release(tx)
            if await sql.release_first_queued(tx):
                tx.wake(moves.READY)
    return _IDLE_SECONDS
