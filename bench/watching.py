"""Whether a million watched schedules slow dispatch: `python -m bench.watching`.

Two Duelys take turns. Both store as many schedules, but only in one are they watched, each with a deadline that is
open. Each then runs the same burst. After that, the burst is watched there too. Fails if a bound is missed.
"""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import Any

from bench.stage import Stage, expect, sleep_until, staged, wait_until_all
from bench.turns import in_turn
from tests.support.postgres import running_postgres

AT_ONCE = 20_000
MOST_SLOWER = 1.1
# Each of these runs also writes a deadline, and deletes it again.
MOST_SLOWER_IF_WATCHED = 1.15
MOST_MS = 5000
# One schedule in this many is overdue, with a run that failed.
RARE = 1000

_COPY = """
    WITH copied AS (
        INSERT INTO scheduler.schedules SELECT copy.* FROM generate_series({first}, {last}) AS n,
        scheduler.schedules AS one, jsonb_populate_record(one, jsonb_build_object(
            'id', gen_random_uuid(), 'created_at', one.created_at + n * interval '1 ms', 'runs', n,
            'last_run_due_at', now(), 'last_run_nominal_at', now(),
            'overdue_since', CASE WHEN n % {rare} = 0 AND one.expect_done_within IS NOT NULL THEN now() END
        )) AS copy
        WHERE one.id = '{id}'
        RETURNING id, runs, expect_done_within
    ), heard AS (
        INSERT INTO scheduler.last_runs (schedule_id, due_at, nominal_at, sequence, state)
        SELECT id, now(), now(), 3, CASE WHEN runs % {rare} = 0 THEN 'failed' ELSE 'waiting' END FROM copied
    )
    INSERT INTO scheduler.deadlines
    SELECT id, now(), now(), now() + expect_done_within FROM copied WHERE expect_done_within IS NOT NULL"""


def store(stage: Stage, total: int, watch: dict[str, Any]) -> None:
    """Duely makes one schedule, and SQL copies it, each with a run that waits for its report."""
    timing = {"recurrence": {"every": "P1M"}, "start_at": "2090-01-01"}
    one = stage.api.create("/v1/schedules", job=stage.job(), **timing, **watch)
    for first in range(1, total + 1, AT_ONCE):
        stage.duely.query(_COPY.format(id=one["id"], first=first, last=min(first + AT_ONCE - 1, total), rare=RARE))
    stage.duely.query("VACUUM ANALYZE scheduler.schedules, scheduler.last_runs, scheduler.deadlines")
    stage.duely.query("CHECKPOINT")


def burst_seconds(size: int, watches: dict[Stage, dict[str, Any]], stage: Stage) -> float:
    job, due = stage.job(), int(time.time() + 1.5 * stage.lead(size)) + 1
    at = datetime.fromtimestamp(due, UTC)
    fields = {"recurrence": {"cron": f"{at.second} {at.minute} {at.hour} * * *"}, **watches[stage]}
    stage.create(job, size, lambda _: fields)
    expect("the schedules were stored before they were due", time.time() < due, True)
    sleep_until(due - 0.2)
    heard = f"""
        SELECT count(*) FROM scheduler.last_runs WHERE due_at = to_timestamp({due}) AND state = 'done'"""
    stage.wait_for_runs(job, size)
    wait_until_all(lambda: stage.duely.query(heard), size)
    left = stage.duely.query(f"SELECT count(*) FROM scheduler.deadlines WHERE due_at = to_timestamp({due})")
    expect("deadlines that no success has cleared", left, 0)
    return float(stage.over_runs(job, "max(finished_at)").timestamp() - due)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=1_000_000, help="how many each Duely stores")
    parser.add_argument("--burst", type=int, default=10_000, help="how many more fall due at once")
    given = parser.parse_args()
    if given.schedules < RARE or given.burst < 1:
        parser.error(f"--schedules must be at least {RARE:,}, and --burst at least 1")
    findings = []
    with running_postgres() as postgres, staged("up", postgres) as plain, staged("up", postgres) as watched:
        watches: dict[Stage, dict[str, Any]] = {plain: {}, watched: {"expect_done_within": "P1D"}}
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda stage: store(stage, given.schedules, watches[stage]), watches))
        for kind, fields, most_slower in [
            ("plain", {plain: {}, watched: {}}, MOST_SLOWER),
            ("watched", watches, MOST_SLOWER_IF_WATCHED),
        ]:
            before, after = in_turn([plain, watched], partial(burst_seconds, given.burst, fields))
            line = f"a {kind} burst beside {given.schedules:,} watched: {after:.2f} s, and {before:.2f} s with none"
            findings.append((f"{line} ({after / before:.2f} times)", after <= before * most_slower))
        pages = {("overdue", "true"): 20, ("last_state", "failed"): 20, ("last_state", "reversed"): 0}
        for (name, value), most in pages.items():
            start = time.perf_counter()
            page = watched.api.read("/v1/schedules", limit=20, **{name: value})
            ms = 1000 * (time.perf_counter() - start)
            expect(f"items for {name}={value}", len(page["items"]), min(most, given.schedules // RARE))
            findings.append((f"a page of {name}={value}: {ms:.0f} ms", ms <= MOST_MS))
    for line, met in findings:
        print(f"{'met   ' if met else 'MISSED'} {line}")
    return 0 if all(met for _, met in findings) else 1


if __name__ == "__main__":
    sys.exit(main())
