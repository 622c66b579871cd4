"""Finds the jobs that have runs ready."""

import time
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Transaction
from duely_platform.db.slow_looks import NO_MARK, SlowLooks, mark_for
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "survey")

_MOST_MARKS = 1000
_FIRST_ID, _LAST_ID = UUID(int=0), UUID(int=2**128 - 1)


class JobWithWork(Struct, gc=False):
    id: UUID
    partner_id: UUID
    priority: int | None  # None, as is `room`, while none of its runs is ready
    ready_at: datetime  # of its first run
    wait: float
    room: int | None


class _Look(JobWithWork, gc=False):
    now: datetime
    took: float


class _Marks(Struct):
    ready_at: datetime = NO_MARK
    claimed_at: datetime = NO_MARK


_jobs_with_work = sql.rows("jobs_with_work", _Look)


class Survey:
    def __init__(self) -> None:
        self._marks: dict[UUID, _Marks] = {}
        self._looks = SlowLooks()

    async def look(self, tx: Transaction) -> list[JobWithWork]:
        began, is_whole = time.monotonic(), self._looks.is_whole_look_due
        marked = {} if is_whole else dict(sorted(self._marks.items()))
        marks = [_Marks(), *marked.values()]
        jobs = await _jobs_with_work(
            tx,
            job_ids=[_FIRST_ID, *marked],
            next_ids=[*marked, _LAST_ID],
            ready_from=[one.ready_at for one in marks],
            claimed_from=[one.claimed_at for one in marks],
        )
        # Every later claim has a later time than a mark, unless Postgres's clock has been put back.
        if jobs and any(one.claimed_at > jobs[0].now for one in self._marks.values()):
            self._marks.clear()
        took = max((job.took for job in jobs), default=time.monotonic() - began)
        if is_whole and (len(self._marks) > _MOST_MARKS or not self._looks.was_slow(took)):
            self._marks.clear()
            return list(jobs)
        for job in jobs:
            self._marks.setdefault(job.id, _Marks()).ready_at = mark_for(job.ready_at, job.now)
        return list(jobs)

    def claimed_from(self, job_id: UUID) -> datetime:
        """No run of the job that is leased was claimed before this."""
        return self._marks[job_id].claimed_at if job_id in self._marks else NO_MARK

    def note_oldest_claim(self, job_id: UUID, at: datetime) -> None:
        """As seen under the job's lock, so that no earlier claim can still be on its way."""
        if job_id in self._marks:
            self._marks[job_id].claimed_at = at
