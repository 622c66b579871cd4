"""A running Duely to measure, and the steps that the workloads share."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, redirect_stdout
from datetime import UTC, datetime
from io import StringIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.chaos.release import Release
from tests.support.kafka import running_kafka
from tests.support.processes import SERVICES, Cluster, Deployment

RELEASE = "885bfcf"
CONCURRENCY = 1000
HTTP_CONCURRENCY = 200
BULK = 1000
CLIENTS = 2
STALLED_AFTER = 120
HANDLERS = "bench.handlers"


class NotDone(Exception):
    """The work was not all done, so its time means nothing."""


def expect(what: str, seen: object, wanted: object) -> None:
    if seen != wanted:
        raise NotDone(f"{what}: {seen}, not {wanted}")


def instant(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).isoformat()


def sleep_until(epoch: float) -> None:
    time.sleep(max(0, epoch - time.time()))


def wait_until_all(progress: Callable[[], int], total: int) -> None:
    """Ask seldom, since asking takes processor time from the work. No figure depends on when this returns."""
    start = moved = time.time()
    done, pause = 0, 0.5
    while done < total:
        time.sleep(pause)
        before, done, now = done, progress(), time.time()
        if done > before:
            moved, pause = now, min(5, max(0.5, (now - start) * (total - done) / done))
        elif now - moved > STALLED_AFTER:
            raise NotDone(f"stalled at {done:,} of {total:,}")


class Stage:
    def __init__(self, duely: Any, pids: dict[str, int]) -> None:
        self.duely, self.pids = duely, pids
        self.api = duely.partner(handlers=["clock", "debit"])
        self.stored = 0
        self.costs: list[Counter[str]] = []
        self.creation_rate = 1000.0
        self._numbers = count()

    def job(self, **fields: Any) -> str:
        """A new job's id. Each measurement has its own, which tells its runs from the others."""
        usual = (
            {"concurrency": HTTP_CONCURRENCY} if "http" in fields else {"concurrency": CONCURRENCY, "handler": "noop"}
        )
        return self.api.create("/v1/jobs", name=f"job-{next(self._numbers)}", **usual | fields)["id"]

    def create(self, job: str, total: int, timing: Callable[[int], dict[str, Any]]) -> float:
        """Store `total` schedules through the bulk route, and return the seconds that it took."""

        def send(first: int) -> None:
            numbers = range(first, min(first + BULK, total))
            schedules = [{"job": job, "payload": {"order": n}, **timing(n)} for n in numbers]
            reply = self.api.post("/v1/schedules/bulk", json={"schedules": schedules})
            expect(f"status of {reply.content[:300]!r}", reply.status_code, 201)

        start = time.time()
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(send, range(0, total, BULK)))
        seconds = time.time() - start
        self.stored += total
        if total >= BULK:
            self.creation_rate = total / seconds
        return seconds

    def lead(self, total: int) -> float:
        """Seconds enough to store `total` schedules."""
        return 2 + 1.4 * total / self.creation_rate

    def wait_for_runs(self, job: str, total: int) -> None:
        def done() -> int:
            counts = self.api.read("/v1/runs/stats", job=job)["counts"]
            expect("runs that failed or need review", counts.get("failed", 0) + counts.get("needs_review", 0), 0)
            return counts.get("done", 0)

        wait_until_all(done, total)
        expect("runs", self.over_runs(job, "count(*)"), total)

    def over_runs(self, job: str, aggregate: str, where: str = "true") -> Any:
        return self.duely.query(f"SELECT {aggregate} FROM runner.runs WHERE job_id = '{job}' AND {where}")


@contextmanager
def staged(mode: str, postgres: Any, release: Release | None = None) -> Iterator[Stage]:
    """With `release`, that commit's code runs, and not the working tree's."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="duely-bench-")))
        database = postgres.new_database()
        stack.callback(postgres.drop_database, database)
        program = {"duely": str(release.duely), "PYTHONPATH": str(release.source)} if release else {}
        settings = {} if release else {"DUELY_HANDLERS": HANDLERS}
        if mode == "up":
            duely = Deployment(folder, database, settings)
            duely.process = duely.spawn(["up", "--data", str(folder / "data")], duely.port, **program)
            processes = {"up": duely.process}
        else:
            duely = Cluster(folder, database, stack.enter_context(running_kafka()), services=(), **settings)
            processes = {name: duely.spawn(["serve", name], duely.ports[name], **program) for name in SERVICES}
        duely.__enter__()
        logs = StringIO()
        try:
            yield Stage(duely, {name: process.popen.pid for name, process in processes.items()})
        except Exception as error:
            error.add_note("\n".join(process.output()[-1500:] for process in processes.values()))
            raise
        finally:
            # A deployment prints its logs as it ends.
            with redirect_stdout(logs):
                duely.__exit__()
