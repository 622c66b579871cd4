"""A million runs of format 1, upgraded: `python -m bench.upgrade_runs`. Fails if one changes, or memory grows.

The release makes a sample through its own API, and SQL copies it. It needs git history, and Linux for /proc.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench.copies import copy_rows
from bench.costs import peak_megabytes
from bench.stage import RELEASE, expect, instant, wait_until_all
from bench.upgrade import MOST_MEMORY_RATIO, TODAY, Version, started
from duely_cli.local.postgres import embedded_postgres
from tests.chaos.release import install_release
from tests.support.messages import send_activation
from tests.support.postgres import Postgres
from tests.support.waiting import wait_for

# Of each thousand: those that are done, and those that wait in a paused job.
SAMPLE = {"done": 800, "scheduled": 200}
_DIGEST = """
    SELECT ARRAY[count(*), sum(hashtext((id, job_id, schedule_id, state, due_at, finished_at, attempt, payload)::text))]
    FROM runner.runs"""
_AN_OLD_RUN = "SELECT json_build_object('run_id', id, 'partner_id', partner_id, 'job_id', job_id) FROM runner.runs"


def store(old: Version, url: str, total: int) -> Any:
    with started(old, url) as duely:
        api = duely.partner()
        for state, count in SAMPLE.items():
            api.create("/v1/jobs", name=state, handler="noop")
            api.call("POST", f"/v1/jobs/{state}/{'resume' if state == 'done' else 'pause'}")
            one = {"job": state, "recurrence": {"at": instant(time.time() + 10)}, "payload": {"order": 1}}
            api.create("/v1/schedules/bulk", schedules=[one | {"external_id": f"{state}-{n}"} for n in range(count)])
        wait_until_all(lambda: duely.query("SELECT count(*) + count(finished_at) FROM runner.runs"), 1800)
    ids = {name: f"md5({name}::text || n)::uuid" for name in ("id", "schedule_id")}
    copy_rows(duely, "runner.runs", "true", total - 1000, **ids, external_id="external_id || '-' || n")
    attempts = (total // 1000 - 1) * SAMPLE["done"]
    copy_rows(duely, "runner.history", "true", attempts, run_id="md5(run_id::text || n)::uuid")
    return duely.query(_DIGEST)


def upgrade(url: str, before: Any) -> float:
    """Returns the peak memory."""
    began = time.monotonic()
    with started(TODAY, url) as duely:
        seconds, peak = time.monotonic() - began, peak_megabytes(duely.processes[0].popen.pid)
        for state in SAMPLE:
            run = json.loads(duely.query(f"{_AN_OLD_RUN} WHERE state = '{state}' LIMIT 1"))
            send_activation(duely, **run)
        wait_for(lambda: not duely.query("SELECT count(*) FROM scheduler.outbox"))
        expect("the runs, after a repeat of two of them", duely.query(_DIGEST), before)
        expect("dead letters", duely.query("SELECT count(*) FROM runner.dead_letters"), 0)
    print(f"{before[0]:,} runs: ready after {seconds:.0f} s; at most {peak:.0f} MB", flush=True)
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    total = parser.parse_args().runs
    if total < 20_000:
        parser.error("--runs must be at least 20,000")
    release, peaks = install_release(RELEASE), []
    old = Version(release.duely, release.source, "duely_chassis.database", "overrides")
    with TemporaryDirectory(prefix="duely-bench-") as data, embedded_postgres(Path(data)) as server:
        for size in (total // 10, total):
            url = Postgres(server).new_database()
            peaks.append(upgrade(url, store(old, url, size)))
    ratio = peaks[1] / peaks[0]
    print(f"{'met   ' if ratio <= MOST_MEMORY_RATIO else 'MISSED'} memory: {ratio:.2f} times that with a tenth as many")
    return 0 if ratio <= MOST_MEMORY_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
