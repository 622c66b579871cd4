"""Wakes the runs whose wait has timed out, or whose next try is due. It takes no slot, and ignores a job's pause."""

import time
from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_runner.policy import settle
from duely_runner.policy.run import LockedRun
from duely_runner.queue import cases, moves
from duely_runner.restores import doubts

sql = load_sql(__file__, "waking")

# A waiting run is read with what its 202 said, which may be 256 KiB.
_WAITS_AT_ONCE = 100
_TRIES_AT_ONCE = 500
_IDLE_SECONDS = 1.0
# A longer gap between two passes is an outage.
_OUTAGE_SECONDS = 5.0

_lock_due = sql.rows("lock_due", LockedRun)
_lock_due_tries = sql.rows("lock_due_tries", LockedRun)


class Waker:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._listening_since = self._looked_at = float("-inf")

    async def one_pass(self) -> float:
        seconds: float | None = await sql.seconds_to_next(self._db)
        previous, self._looked_at = self._looked_at, time.monotonic()
        if self._looked_at - previous > _OUTAGE_SECONDS:
            self._listening_since = self._looked_at
        if seconds is None or seconds > 0:
            return min(seconds or _IDLE_SECONDS, _IDLE_SECONDS)
        async with self._db.transaction() as tx:
            if not (rows := await _lock_due(tx, limit=_WAITS_AT_ONCE)):
                return 0.05  # another replica has them
            now = rows[0].now
            since = now - timedelta(seconds=time.monotonic() - self._listening_since)
            due = await cases.of(tx, await doubts.without_new_doubts(tx, rows, now))
            await moves.save(tx, [(case.run, settle.wake(case, since)) for case in due.values()], now)
        return 0


async def answer_due_tries(db: Database, live: Collection[UUID], deleted: Collection[UUID]) -> list[UUID]:
    """A schedule's run is tried again only on the scheduler's word, since its cancellation may still be on its way.

    Returns the schedules to ask about next.
    """
    if live or deleted:
        async with db.transaction() as tx:
            if rows := await _lock_due_tries(tx, schedule_ids=[*live, *deleted], limit=_TRIES_AT_ONCE):
                now = rows[0].now
                runs = await doubts.without_new_doubts(tx, rows, now)
                await moves.save(
                    tx, [(run, settle.next_try(run, run.schedule_id in deleted, now)) for run in runs], now
                )
    due: list[UUID] = await sql.schedules_with_due_tries(db, limit=_TRIES_AT_ONCE)
    return due
