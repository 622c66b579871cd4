"""What the runner's tables say to Prometheus."""

from functools import partial

from prometheus_client import Gauge, Histogram

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.telemetry.metrics import measure
from duely_runner.job_metrics import BY_JOB, UNMEASURED

sql = load_sql(__file__, "gauges")

WAITING = Gauge("duely_runs_waiting", "Runs that are ready, up to each job's concurrency and rate.")
IN_REVIEW = Gauge("duely_runs_in_review", "Runs that wait for a person.")
DOWN = Gauge("duely_jobs_down", "Jobs that are down while runs of theirs wait.")
LATENESS = Histogram(
    "duely_run_lateness_seconds",
    "From a run's due time to its first attempt, without a batch's records.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800),
)


def register(db: Database, by_job: bool) -> None:
    BY_JOB.is_on = by_job
    if by_job:
        measure(UNMEASURED, partial(BY_JOB.refresh, db))
    measure(WAITING, partial(sql.waiting, db))
    measure(DOWN, partial(sql.down, db))
    measure(IN_REVIEW, partial(sql.in_review, db))
