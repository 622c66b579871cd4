"""Metrics by job, with `DUELY_JOB_METRICS`. The oldest jobs have them, so replicas agree and series last."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import get_args
from uuid import UUID

from msgspec import Struct
from prometheus_client import REGISTRY, Gauge
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from duely.results import RunState
from duely_contracts.job_directory import MOST_MEASURED_JOBS
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_runner.policy.run import Run

sql = load_sql(__file__, "job_metrics")

UNMEASURED = Gauge("duely_jobs_unmeasured", "Jobs past the number that have metrics of their own.")
# Prometheus keeps `job` for itself.
_LABELS = ("partner_id", "job_id", "job_name")
# A run is made `scheduled`, and never moves there.
_STATES = [state for state in get_args(RunState) if state != "scheduled"]


class _Job(Struct):
    partner_id: UUID
    id: UUID
    name: str
    success_at: datetime | None


_oldest = sql.rows("oldest", _Job)


class JobMetrics(Collector):
    def __init__(self) -> None:
        self.is_on = False
        self._jobs: list[_Job] = []
        self._moves: defaultdict[UUID, Counter[str]] = defaultdict(Counter)

    def count(self, moved: Iterable[Run]) -> None:
        if self.is_on:
            for run in moved:
                self._moves[run.job_id][run.state] += 1

    async def refresh(self, db: Database, most: int = MOST_MEASURED_JOBS) -> float:
        """Returns the number of jobs that are left out."""
        counted = set(self._moves)
        try:
            self._jobs = await _oldest(db, limit=most)
        except BaseException:
            # A stale time of success would mislead.
            self._jobs = []
            raise
        for id_ in counted - {job.id for job in self._jobs}:
            self._moves.pop(id_, None)
        return float(await sql.count_past(db, limit=most))

    def collect(self) -> Iterable[Metric]:
        moves = CounterMetricFamily("duely_job_run_moves", "Runs that entered each state.", labels=[*_LABELS, "state"])
        success = GaugeMetricFamily(
            "duely_job_last_success_timestamp_seconds", "When its latest run that is done ended, or 0.", labels=_LABELS
        )
        for job in self._jobs:
            labels = [str(job.partner_id), str(job.id), job.name]
            success.add_metric(labels, job.success_at.timestamp() if job.success_at else 0)
            # Zeros too, or `increase` would miss the first failure.
            for state in _STATES:
                moves.add_metric([*labels, state], self._moves[job.id][state])
        return moves, success


BY_JOB = JobMetrics()
REGISTRY.register(BY_JOB)
