"""Looks up why runs, and the records of batches, are waiting."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_runner.jobs.store import JobSettings, health_of
from duely_runner.policy import waiting
from duely_runner.policy.health import current
from duely_runner.policy.run import Run
from duely_runner.policy.states import ENDED
from duely_runner.policy.waiting import JobStanding

sql = load_sql(__file__, "waits")


class _TimedJob(JobSettings, frozen=True):
    now: datetime
    in_recovery: bool


_jobs = sql.rows("jobs", _TimedJob)
_next_of_batches = sql.rows("next_of_batches", Run)


async def of_runs(db: Database | Transaction, runs: Sequence[Run]) -> dict[UUID, str | None]:
    unfinished = [run for run in runs if run.state not in ENDED]
    jobs = await _standings(db, {run.job_id for run in unfinished})
    return {run.id: waiting.of_run(run, *jobs[run.job_id]) for run in unfinished}


async def of_batches(db: Database, jobs_of: Mapping[UUID, UUID]) -> dict[UUID, str]:
    """For each batch whose job is held or slowed, or that has no call in flight."""
    jobs = await _standings(db, set(jobs_of.values()))
    found = {id_: why for id_, job in jobs_of.items() if job in jobs and (why := waiting.of_job(jobs[job][0]))}
    for run in await _next_of_batches(db, ids=list(jobs_of), job_ids=list(jobs_of.values())):
        assert run.batch_id
        found.setdefault(run.batch_id, f"Record {run.record_index} is next. {waiting.of_run(run, *jobs[run.job_id])}")
    return found


async def _standings(db: Database | Transaction, ids: Collection[UUID]) -> dict[UUID, tuple[JobStanding, datetime]]:
    return {
        job.id: (
            JobStanding(
                job.paused, current(health_of(job), job.now), job.concurrency, job.calls_per_second, job.in_recovery
            ),
            job.now,
        )
        for job in (await _jobs(db, ids=list(ids)) if ids else [])
    }
