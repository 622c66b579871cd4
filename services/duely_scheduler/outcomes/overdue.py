"""The loop that emits `schedule.overdue` and `schedule.recovered`.

The runner's messages clear nearly every deadline. They can be late, so it is asked about each that is left.
"""

import logging
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_bus import outbox
from duely_contracts.activations import occurrence_run_id
from duely_contracts.job_directory import MOST_SCHEDULES, JobDirectory, RunEnd
from duely_contracts.topics import EVENTS
from duely_platform.db.database import Database
from duely_platform.db.sql import columns, load_sql
from duely_scheduler.cycles import downtime, store
from duely_scheduler.outcomes import deadlines
from duely_scheduler.schedules.row import Subject

log = logging.getLogger(__name__)
sql = load_sql(__file__, "overdue")

_IDLE_SECONDS = 1.0
# For how long a runner that does not answer is waited for. The longer holds while there are messages yet to be read.
PATIENCE_SECONDS = 5.0
PATIENCE_WHILE_BEHIND_SECONDS = 300.0


class _Expected(Struct, gc=False):
    schedule_id: UUID
    nominal_at: datetime
    due_at: datetime
    deadline: datetime

    @property
    def run_id(self) -> UUID:
        return occurrence_run_id(self.schedule_id, self.nominal_at)


_passed = sql.rows("passed", _Expected)
_take = sql.rows("take", _Expected)
_mark = sql.rows("mark", Subject)
_recover = sql.rows("recover", Subject)


class Watch:
    def __init__(self, db: Database, runner: JobDirectory, unread: Callable[[], Awaitable[float]]) -> None:
        self._db, self._runner, self._unread = db, runner, unread
        self._unanswered_since: float | None = None

    async def one_pass(self, now: datetime | None = None) -> float:
        """`now` is Postgres's unless given."""
        now = now or await store.sql.now(self._db)
        # First, since a recovery takes with it the deadlines of the trouble that it ends.
        recovered = await self._recover(now)
        await deadlines.sql.add_undispatched(self._db, now=now, shortest=downtime.SHORTEST, limit=MOST_SCHEDULES)
        judged = await self._judge(now)
        return 0 if MOST_SCHEDULES in (recovered, judged) else _IDLE_SECONDS

    async def _recover(self, now: datetime) -> int:
        async with self._db.transaction() as tx:
            ids = await sql.lock_recovering(tx, limit=MOST_SCHEDULES)
            recovered = await _recover(tx, ids=ids) if ids else []
            await outbox.send(tx, EVENTS, [one.event("recovered", now) for one in recovered])
        return len(recovered)

    async def _judge(self, now: datetime) -> int:
        if not (passed := await _passed(self._db, now=now, limit=MOST_SCHEDULES)):
            self._unanswered_since = None
            return 0
        try:
            runs = await self._runner.run_ends([one.run_id for one in passed])
            self._unanswered_since, unknown = None, "it has not run"
        except ConnectionError as error:
            if not await self._has_waited_enough():
                return 0
            log.warning("deadlines are judged by its messages alone: %s", error)
            runs, unknown = {}, "the runner is not answering"
        async with self._db.transaction() as tx:
            locked = set(await sql.lock(tx, ids=[one.schedule_id for one in passed]))
            keys = [(one.schedule_id, one.nominal_at) for one in passed if one.schedule_id in locked]
            taken = await _take(tx, **columns(("ids", "times"), keys), now=now) if keys else []
            if missed := [one for one in taken if not _was_in_time(runs.get(one.run_id), one.deadline)]:
                first = {one.schedule_id: one for one in sorted(missed, key=lambda one: one.deadline, reverse=True)}
                events = []
                misses = columns(("ids", "deadlines"), [(one.schedule_id, one.deadline) for one in missed])
                for schedule in await _mark(tx, **misses):
                    cycle = first[schedule.id]
                    run = runs.get(cycle.run_id)
                    details = {"nominal_at": cycle.nominal_at, "due_at": cycle.due_at, "until": cycle.deadline}
                    why = _why(run) if run else unknown
                    events.append(schedule.event("overdue", now, run_id=run and cycle.run_id, error=why, **details))
                await outbox.send(tx, EVENTS, events)
        return len(taken)

    async def _has_waited_enough(self) -> bool:
        self._unanswered_since = self._unanswered_since or time.monotonic()
        waited = time.monotonic() - self._unanswered_since
        if waited >= PATIENCE_WHILE_BEHIND_SECONDS:
            return True
        return waited >= PATIENCE_SECONDS and await self._unread() == 0


def _was_in_time(run: RunEnd | None, deadline: datetime) -> bool:
    # A reversed run no longer says when it was paid, and `run.reversed` has told of it.
    return run is not None and (run.state == "reversed" or (run.state == "done" and (run.at or deadline) <= deadline))


def _why(run: RunEnd) -> str:
    if run.state == "done":
        return "its run was done late"
    return (
        "its job is paused"
        if run.job_paused and run.at is None and run.state != "needs_review"
        else f"its run's state is {run.state}"
    )
