"""A million schedules of format 1, upgraded: `python -m bench.upgrade`. Fails if a bound on memory or disk is missed.

Each release makes a sample through its own API and dispatches it once. SQL then copies the sample under new ids.
It needs git history, and Linux for /proc.
"""

import argparse
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from bench.costs import cpu_seconds, peak_megabytes
from bench.stage import BULK, RELEASE, expect
from duely_cli.local.postgres import embedded_postgres
from tests.chaos.release import install_release
from tests.support.postgres import Postgres, query
from tests.support.processes import DUELY, ROOT, Deployment, environment
from tests.support.waiting import wait_for

# Several times what the scheduler caches, so that a copy is as much work as a schedule of its own.
SAMPLE = 20_000
MOST_DISK_RATIO = 1.5
MOST_MEMORY_RATIO = 1.2
ZONES = (
    "UTC", "Europe/London", "Europe/Berlin", "America/New_York", "America/Edmonton", "Asia/Tokyo", "Australia/Sydney",
)  # fmt: skip
_DISPATCH = """
import asyncio, datetime, sys
from tests.scheduler.stage import drain
from {} import Database
async def main():
    db = Database(sys.argv[1], "scheduler")
    await db.open()
    await drain(db, datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=40))
asyncio.run(main())"""


class Version(NamedTuple):
    duely: Path
    source: Path
    database_module: str
    second_table: str  # that has rows for some schedules


TODAY = Version(Path(DUELY), ROOT, "duely_platform.db.database", "cycles")


def schedule(n: int) -> dict[str, Any]:
    rng = random.Random(n)
    minute, hour, day = rng.randrange(60), rng.randrange(24), rng.randint(1, 28)
    today = datetime.now(UTC).replace(tzinfo=None, hour=hour, minute=minute, second=0, microsecond=0)
    rules = {
        ("cron", f"{minute} {hour} {day} * *"): 5,
        ("cron", f"{minute} {hour} * * {day % 7}"): 2,
        ("cron", f"{minute} {hour} * * *"): 1,
        ("every", "P1M"): 5,
        ("every", "P2W"): 2,
        ("every", "PT168H"): 1,
        ("rrule", f"FREQ=MONTHLY;BYDAY={day % 4 + 1}TU"): 2,
        ("rrule", "FREQ=MONTHLY;COUNT=60"): 1,
        ("at", (today + timedelta(days=60 + day)).isoformat()): 1,
    }
    return {
        "job": "noop",
        "recurrence": dict(rng.choices(list(rules), list(rules.values()))),
        "timezone": rng.choice(ZONES),
        "start_at": (today - timedelta(days=rng.randrange(1000))).isoformat(),
        "calendar": {"holidays": "GB-ENG"} if n % 5 == 0 else None,
        "external_id": f"order-{n}" if n % 2 == 0 else None,
        "payload": {"order": n},
        "on_missed": "latest",
    }


@contextmanager
def started(version: Version, url: str) -> Iterator[Any]:
    with TemporaryDirectory(prefix="duely-bench-") as folder:
        duely = Deployment(Path(folder), url, {"PYTHONPATH": str(version.source)})
        process = duely.spawn(["up", "--data", f"{folder}/data"], duely.port, str(version.duely))
        try:
            wait_for(lambda: process.answers("/readyz") or time.sleep(0.5), 3600)
            yield duely
        finally:
            with redirect_stdout(StringIO()):
                duely.__exit__()


def make_sample(version: Version, url: str, size: int) -> None:
    with started(version, url) as duely:
        api = duely.partner()
        api.create("/v1/jobs", name="noop", handler="noop")
        for first in range(0, size, BULK):
            api.create("/v1/schedules/bulk", schedules=[schedule(n) for n in range(first, min(first + BULK, size))])
    command = [str(version.duely.with_name("python")), "-c", _DISPATCH.format(version.database_module), url]
    done = subprocess.run(
        command, cwd=version.source, env=environment(PYTHONPATH=str(version.source)), capture_output=True
    )
    expect(f"status of the dispatch, which ended with {done.stderr[-1000:]!r}", done.returncode, 0)
    query(url, "TRUNCATE scheduler.outbox")


def multiply(version: Version, url: str, times: int) -> int:
    """Returns the bytes that the schedules then take. The indexes grow row by row, as they would in use."""
    changes = {
        "schedules": "id = md5(one.id::text || n)::uuid; one.external_id = one.external_id || '-' || n;"
        " one.created_at = clock_timestamp()",
        version.second_table: "schedule_id = md5(one.schedule_id::text || n)::uuid",
    }
    keep = "".join(f"CREATE TEMP TABLE sample_{table} AS TABLE scheduler.{table};" for table in changes)
    copy = "".join(
        f"""DECLARE one scheduler.{table}; BEGIN FOR n IN 1..{times} LOOP FOR one IN TABLE sample_{table} LOOP
            one.{change}; INSERT INTO scheduler.{table} VALUES (one.*);
        END LOOP; END LOOP; END;"""
        for table, change in changes.items()
    )
    query(url, f"DO $$ BEGIN {keep} TRUNCATE scheduler.schedules CASCADE; {copy} END $$")
    query(url, "VACUUM ANALYZE")
    return disk(version, url)


def disk(version: Version, url: str) -> int:
    sizes = (f"pg_total_relation_size('scheduler.{table}')" for table in ("schedules", version.second_table))
    return int(query(url, f"SELECT {' + '.join(sizes)}"))


def upgrade(url: str, total: int) -> float:
    """Returns the peak memory."""
    runs = "SELECT ARRAY[count(*), sum(runs), sum(extract(epoch FROM next_at))] FROM scheduler.schedules"
    before, began = query(url, runs), time.monotonic()
    with started(TODAY, url) as duely:
        seconds, pid = time.monotonic() - began, duely.processes[0].popen.pid
        peak, busy = peak_megabytes(pid), cpu_seconds(pid)
    expect("the schedules, their runs and the sum of their next times", query(url, runs), before)
    expect("schedules", before[0], total)
    print(f"{total:,}: ready after {seconds:.0f} s, {busy:.0f} s of them in Python; at most {peak:.0f} MB", flush=True)
    return peak


def measure(postgres: Any, total: int) -> Iterator[tuple[str, float, float]]:
    release = install_release(RELEASE)
    old = Version(release.duely, release.source, "duely_chassis.database", "overrides")
    sample = min(SAMPLE, total // 10)
    times, peaks = total // 10 // sample, []
    for copies in (times, 10 * times):
        url = postgres.new_database()
        make_sample(old, url, sample)
        before = multiply(old, url, copies)
        peaks.append(upgrade(url, copies * sample))
        migrated = disk(TODAY, url)
        postgres.drop_database(url)
    yield "memory, against a tenth as many", peaks[1] / peaks[0], MOST_MEMORY_RATIO
    url = postgres.new_database()
    make_sample(TODAY, url, sample)
    for how, size in {"migrated": migrated, "made afresh": multiply(TODAY, url, copies)}.items():
        yield f"disk, {how}, {size / 1e6:.0f} MB against {before / 1e6:.0f} MB", size / before, MOST_DISK_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=1_000_000)
    given = parser.parse_args()
    if given.schedules < 10:
        parser.error("--schedules must be at least 10")
    with TemporaryDirectory(prefix="duely-bench-") as data, embedded_postgres(Path(data)) as url:
        findings = list(measure(Postgres(url), given.schedules))
    for what, ratio, most in findings:
        print(f"{'met   ' if ratio <= most else 'MISSED'} {what}: {ratio:.2f} times, of at most {most}")
    return 0 if all(ratio <= most for _, ratio, most in findings) else 1


if __name__ == "__main__":
    sys.exit(main())
