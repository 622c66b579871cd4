"""Large files against small ones, and against the last release: `python -m bench.batches`. Fails if a bound is missed.

Each service is a `duely serve` process, on real Postgres and Kafka. Memory is read from /proc, so it needs Linux.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count
from statistics import median
from time import monotonic, sleep
from typing import Any

from bench.costs import peak_megabytes
from bench.stage import CONCURRENCY, RELEASE, Stage, staged
from bench.turns import in_turn
from tests.chaos.release import install_release
from tests.support.postgres import running_postgres
from tests.support.waiting import wait_for

MOST_TIME_RATIO = 12
MOST_MEGABYTES = 300
MOST_MEMORY_RATIO = 1.2
MOST_SLOWDOWN = 1.2
# Of the large file's time. Work that queued behind it would wait for nearly all of it.
MOST_WAIT_SHARE = 0.25
HOUR = 3600
PARTS = ("plain", "unique", "release")

Findings = Iterator[tuple[str, bool]]

_files = count(10_000)


def content(records: int) -> Iterator[bytes]:
    """No two files share a record, so each is compared with the others and none is refused as a repeat."""
    record = b'{"itemNo": "%d%%07d", "price": "19.990"}' % next(_files)
    yield b'{"records": ['
    for start in range(0, records, 1000):
        block = (record % n for n in range(start, min(start + 1000, records)))
        yield (b",\n" if start else b"") + b",\n".join(block)
    yield b"]}"


def run_file(api: Any, records: int, job: str = "noop") -> None:
    """From the first byte of the upload to the last of the summary."""
    reply = api.post("/v1/batches", params={"job": job}, content=content(records)).raise_for_status()
    path = f"/v1/batches/{reply.json()['id']}"
    batch = api.until(path, "done", "failed", timeout=HOUR)
    with api.stream("GET", f"{path}/summary") as summary:
        lines = sum(block.count(b"\n") for block in summary.iter_bytes())
    if (batch["counts"]["succeeded"], lines) != (records, records + 2):
        sys.exit(f"The summary has {lines} lines for {batch}")
    if any(Decimal(one["succeeded"]) != records * Decimal("19.99") for one in batch.get("totals") or ()):
        sys.exit(f"The totals are wrong in {batch}")


def run_schedule(api: Any) -> None:
    schedule = api.create("/v1/schedules", job="noop", recurrence={"at": datetime.now(UTC).isoformat()})
    wait_for(lambda: api.read("/v1/runs", schedule_id=schedule["id"], state="done")["items"], HOUR)


def seconds(work: Callable[..., None], *arguments: Any) -> float:
    start = monotonic()
    work(*arguments)
    return monotonic() - start


def small_work(api: Any) -> tuple[float, float]:
    """The same partner and job as the large file, which is the hardest case."""
    return seconds(run_file, api, 10), seconds(run_schedule, api)


def under_load(api: Any, records: int) -> tuple[float, list[tuple[float, float]]]:
    waits = []
    with ThreadPoolExecutor(1) as pool:
        large = pool.submit(seconds, run_file, api, records)
        while not waits or not large.done():
            sleep(0.2)
            waits.append(small_work(api))
    return large.result(), waits


def beside_small_work(stage: Stage, records: int, per_call: int) -> Findings:
    api = stage.api
    api.create("/v1/jobs", name="noop", handler="noop", records_per_call=per_call)
    # The first also waits for the consumers to join.
    idle = [small_work(api) for _ in range(4)][1:]
    short, _ = under_load(api, records // 10)
    before = {name: peak_megabytes(pid) for name, pid in stage.pids.items()}
    long, waits = under_load(api, records)

    times = f"{records:,} records in {long:.1f} s, {records // 10:,} in {short:.1f} s, {per_call} to a call"
    yield f"{times}: {long / short:.1f} times", long / short <= MOST_TIME_RATIO
    for name, pid in stage.pids.items():
        peak = peak_megabytes(pid)
        yield f"{name}: at most {peak:.0f} MB, {peak / before[name]:.2f} times the smaller's", peak <= MOST_MEGABYTES
    for column, name in enumerate(("10-record file", "scheduled run")):
        alone, busy = median(wait[column] for wait in idle), [wait[column] for wait in waits]
        usual = f"median {median(busy):.2f} s of {len(busy)}, {median(busy) / alone:.1f} times idle"
        share = max(busy) / long
        yield f"{name}: {usual}; longest {max(busy):.2f} s, {share:.0%} of the large file's", share <= MOST_WAIT_SHARE


def with_keys_and_totals(stage: Stage, records: int, per_call: int) -> Findings:
    files = {"unique_by": ["itemNo"], "amount": "price"}
    stage.api.create("/v1/jobs", name="noop", handler="noop", records_per_call=per_call, files=files)
    run_file(stage.api, 10)
    short = seconds(run_file, stage.api, records // 10)
    before = {name: peak_megabytes(pid) for name, pid in stage.pids.items()}
    long = seconds(run_file, stage.api, records)

    times = f"with unique_by and totals, {records:,} records in {long:.1f} s, {records // 10:,} in {short:.1f} s"
    yield f"{times}: {long / short:.1f} times", long / short <= MOST_TIME_RATIO
    for name, pid in stage.pids.items():
        peak = peak_megabytes(pid)
        ratio = peak / before[name]
        yield f"{name}: at most {peak:.0f} MB, {ratio:.2f} times the smaller's", ratio <= MOST_MEMORY_RATIO


def against_release(ours: Stage, theirs: Stage, records: int, per_call: int) -> tuple[str, bool]:
    """All rounds share a job, so each file is compared with the earlier ones."""
    job = f"noop-{per_call}"
    for stage in (ours, theirs):
        stage.api.create("/v1/jobs", name=job, handler="noop", records_per_call=per_call, concurrency=CONCURRENCY)
    now, then = in_turn([ours, theirs], lambda stage: seconds(run_file, stage.api, records, job))
    ratio = now / then
    line = f"{records:,} records, {per_call} to a call: {now:.2f} s against {RELEASE}'s {then:.2f}: {ratio:.2f} times"
    return line, ratio <= MOST_SLOWDOWN


def findings(part: str, postgres: Any, records: int, per_call: int) -> Findings:
    """Each part has new processes, since a process's peak memory never falls."""
    with staged("kafka", postgres) as stage:
        if part == "release":
            with staged("kafka", postgres, install_release(RELEASE)) as old:
                yield against_release(stage, old, records // 10, per_call)
                yield against_release(stage, old, records // 50, 1)
        else:
            yield from (beside_small_work if part == "plain" else with_keys_and_totals)(stage, records, per_call)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000, help="in the largest file")
    parser.add_argument("--records-per-call", type=int, default=500)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="`release` needs git history")
    given = parser.parse_args()
    missed = 0
    with running_postgres() as postgres:
        for part in given.only:
            for line, met in findings(part, postgres, given.records, given.records_per_call):
                print(line if met else f"{line}  MISSED", flush=True)
                missed += not met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
