"""Duely at rest and at a steady rate."""

import asyncio
import time
from collections.abc import Iterator
from statistics import median

import asyncpg

from bench.copies import store_schedules
from bench.costs import cpu_seconds, megabytes
from bench.stage import Stage, expect, instant, sleep_until
from bench.throughput import creation

PERIOD = 10
# Level: as late as before the snapshot, within this. Each side is the median of three periods.
LATENESS_GROWTH, LATENESS_SLACK_MS = 1.5, 50
RECOVERY_SECONDS = 60
_STEP = 30


def idle(stage: Stage, seconds: float) -> dict[str, tuple[float, float]]:
    """Each process's percentage of a core, and its resident megabytes."""
    before = {name: cpu_seconds(pid) for name, pid in stage.pids.items()}
    time.sleep(seconds)
    return {
        name: (100 * (cpu_seconds(pid) - before[name]) / seconds, megabytes(pid)) for name, pid in stage.pids.items()
    }


def _begin(stage: Stage, rate: int, periods: int) -> tuple[str, int]:
    """A job with `rate` runs due in each second, and the time of the first."""
    job, total = stage.job(handler="clock"), rate * PERIOD
    start = int(time.time() + 1.5 * stage.lead(total))
    every = {"recurrence": {"every": f"PT{PERIOD}S"}, "max_runs": periods}
    stage.create(job, total, lambda n: {**every, "start_at": instant(start + n // rate)})
    expect("the schedules were stored before the first was due", time.time() < start, True)
    return job, start


def _p99(stage: Stage, job: str, start: float, seconds: float, runs: int) -> float:
    """Of the milliseconds from `due_at` to the handler's start. Infinite while any of the runs has yet to end."""
    p99 = "percentile_disc(0.99) WITHIN GROUP (ORDER BY result::float8 - extract(epoch FROM due_at))"
    window = f"state = 'done' AND due_at >= to_timestamp({start}) AND due_at < to_timestamp({start + seconds})"
    late = stage.over_runs(job, f"CASE WHEN count(result) = {runs} THEN {p99} END", window)
    return float("inf") if late is None else 1000 * float(late)


def lateness(stage: Stage, stored: int, rate: int, repeats: int) -> list[float]:
    """The p99 of each of `repeats` periods in a row, with at least `stored` schedules in the database."""
    if (missing := stored - stage.stored - rate * PERIOD) > 0:
        creation(stage, sample := min(missing, 10_000))
        if missing > sample:
            store_schedules(stage.duely, missing - sample)
            stage.stored += missing - sample
    job, start = _begin(stage, rate, repeats)
    sleep_until(start + repeats * PERIOD)
    stage.wait_for_runs(job, rate * PERIOD * repeats)
    return [_p99(stage, job, start + n * PERIOD, PERIOD, rate * PERIOD) for n in range(repeats)]


def under_a_snapshot(stage: Stage, rate: int, seconds: int) -> Iterator[tuple[str, bool]]:
    """Runs at `rate` before, while and after another connection holds a snapshot for `seconds`, as pg_dump does."""
    held = max(seconds // _STEP, 1) * _STEP
    before, after = 4 * PERIOD, RECOVERY_SECONDS
    job, start = _begin(stage, rate, (before + held + after) // PERIOD)

    def p99(since: int, length: int) -> float:
        """Infinite if Duely is over half a period behind."""
        sleep_until(start + since + length + PERIOD / 2)
        late = _p99(stage, job, start + since, length, rate * length)
        sizes = ", ".join(f"{name} {megabytes(pid):.0f} MB" for name, pid in stage.pids.items())
        print(f"  {since + length - before:>5} s: p99 {late:.0f} ms; {sizes}", flush=True)
        return late

    with asyncio.Runner() as runner:
        dump = runner.run(asyncpg.connect(stage.duely.database_url))
        early = [p99(since, PERIOD) for since in (PERIOD, 2 * PERIOD)]
        sleep_until(start + before)
        runner.run(dump.execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SELECT FROM runner.runs LIMIT 1"))
        usual = median([*early, p99(3 * PERIOD, PERIOD)])
        worst = max(p99(before + since, _STEP) for since in range(0, held, _STEP))
        runner.run(dump.close())
    last = median(p99(before + held + after - n * PERIOD, PERIOD) for n in (3, 2, 1))
    line = f"{held} s under a snapshot at {rate:,} a second: the worst p99 is {worst:.0f} ms; target to keep up"
    yield line, worst < 1000 * PERIOD / 2
    line = f"p99 {usual:.0f} ms before the snapshot, and {last:.0f} ms within a minute of its end; target level"
    yield line, last <= usual * LATENESS_GROWTH + LATENESS_SLACK_MS < float("inf")
    stage.wait_for_runs(job, rate * (before + held + after))
