"""Ends the runs of closed partners. No claim takes them meanwhile, since a closed partner is also suspended."""

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_runner.policy import settle
from duely_runner.policy.run import LockedRun, Run
from duely_runner.policy.settle.paths import joined
from duely_runner.policy.states import IN_LINE
from duely_runner.queue import moves
from duely_runner.restores import doubts

sql = load_sql(__file__, "closing")

SIGNAL = "closing"
_REASON = "its partner was closed"
# A waiting run is read with what its 202 said, which may be 256 KiB.
_AT_ONCE = 200
_BUSY_SECONDS = 0.02
# For the runs whose call was in flight at the last pass.
_IDLE_SECONDS = 5.0

_lock_live = sql.rows("lock_live", LockedRun)


async def end_some(db: Database) -> float:
    pause = _IDLE_SECONDS
    for partner_id in await sql.closed_with_runs(db):
        async with db.transaction() as tx:
            if rows := await _lock_live(tx, partner_id=partner_id, limit=_AT_ONCE):
                runs = await doubts.without_new_doubts(tx, rows, rows[0].now)
                await moves.save(tx, [(run, _ended(run)) for run in runs], rows[0].now)
                pause = _BUSY_SECONDS
    return pause


def _ended(run: LockedRun) -> Run:
    """`cancelled` means that no effect stands. What would take a check, an undo or a report is left in review."""
    after = settle.cancel(run, _REASON, run.now) if run.state in IN_LINE else run
    if after.state in ("cancelled", "failed", "needs_review"):
        return after
    return run.to("needs_review", run.now, cancelling=True, error=joined(run.error, _REASON))
