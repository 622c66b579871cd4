"""What the runner's tables say to Prometheus."""

from functools import partial

from prometheus_client import Gauge

from duely_chassis.database import Database
from duely_chassis.metrics import measure
from duely_chassis.sql import load_sql

sql = load_sql(__file__, "gauges")

WAITING = Gauge("duely_runs_waiting", "Runs that are ready, up to each job's concurrency and rate.")


def register(db: Database) -> None:
    measure(WAITING, partial(sql.waiting, db))
