"""What Prometheus is told of overdue schedules."""

from functools import partial
from uuid import UUID

from msgspec import Struct
from prometheus_client import Gauge

from duely_contracts.job_directory import MOST_MEASURED_JOBS
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.telemetry.metrics import measure

sql = load_sql(__file__, "gauges")

OVERDUE = Gauge("duely_schedules_overdue", "Schedules that missed their expect_done_within, and have not recovered.")
OF_JOB = Gauge("duely_job_schedules_overdue", "Overdue schedules, by job.", ["partner_id", "job_id", "job_name"])


class _OfJob(Struct):
    partner_id: UUID
    job_id: UUID
    job: str
    schedules: int
    total: int


_of_jobs = sql.rows("of_jobs", _OfJob)


def register(db: Database, by_job: bool) -> None:
    measure(OVERDUE, partial(count, db, by_job))


async def count(db: Database, by_job: bool) -> float:
    try:
        jobs = await _of_jobs(db, limit=MOST_MEASURED_JOBS)
    finally:
        OF_JOB.clear()
    for job in jobs if by_job else ():
        OF_JOB.labels(job.partner_id, job.job_id, job.job).set(job.schedules)
    return jobs[0].total if jobs else 0
