"""Whether a million waiting runs slow anything else: `python -m bench.waiting`.

Two Duelys run over Kafka, one with the waiting runs and one with none. They take turns, so that the machine's drift
falls on both. Fails if a bound is missed.
"""

import argparse
import sys
import time
from collections.abc import Iterator

from bench.costs import megabytes, metered
from bench.stage import Stage, expect, staged
from bench.throughput import burst
from bench.turns import in_turn
from tests.support.postgres import running_postgres

JOBS = 1000
AT_ONCE = 100_000
CLAIMS = 40
IDLE_SECONDS = 20
MOST_SLOWER = 1.2
MOST_MEMORY = 1.1
# Of a core, for the runner and for Postgres on its behalf.
MOST_IDLE_PERCENT = 2

_COPY_JOB = """
    INSERT INTO runner.jobs SELECT copy.* FROM runner.jobs AS job, generate_series(2, {jobs}) AS n,
    jsonb_populate_record(job, jsonb_build_object('id', gen_random_uuid(), 'name', 'copy-' || n)) AS copy
    WHERE job.id = '{job}'"""
_COPY_RUN = """
    WITH jobs AS (
        SELECT array_agg(id) AS ids FROM runner.jobs WHERE id = '{job}' OR name LIKE 'copy-%'
    ), made AS (
        INSERT INTO runner.live_runs
        SELECT copy.* FROM jobs, runner.live_runs AS run, generate_series({first}, {last}) AS n,
        jsonb_populate_record(run, jsonb_build_object(
            'id', gen_random_uuid(), 'job_id', ids[1 + n % cardinality(ids)], 'schedule_id', gen_random_uuid(),
            'due_at', run.due_at - n * interval '0.1 s', 'wake_at', run.wake_at - n * interval '0.1 s'
        )) AS copy
        WHERE run.id = '{run}' RETURNING id
    )
    INSERT INTO runner.ended_runs (id) TABLE made"""


def store_waiting(stage: Stage, total: int) -> str:
    """Duely makes a run that waits for a report, and one for its next try. SQL copies them, four to one.

    Returns the name of one of their jobs, which then reads the clock.
    """
    job = stage.api.create("/v1/jobs", name="debit", handler="debit", wait={}, declines={"retry_after": ["P7D"]})["id"]
    for payload, state, copies in [("pending", "waiting", total - total // 5), ("declined", "retrying", total // 5)]:
        run = stage.api.create("/v1/runs", job="debit", payload=payload)["id"]
        stage.api.until(f"/v1/runs/{run}", state)
        if payload == "pending":
            stage.duely.query(_COPY_JOB.format(job=job, jobs=JOBS))
        for first in range(1, copies, AT_ONCE):
            stage.duely.query(_COPY_RUN.format(job=job, run=run, first=first, last=min(first + AT_ONCE, copies) - 1))
    stage.duely.query("VACUUM ANALYZE runner.live_runs, runner.ended_runs, runner.jobs")
    stage.duely.query("CHECKPOINT")
    stage.api.call("PATCH", "/v1/jobs/debit", {"handler": "clock"})
    return "debit"


def claim_ms(stage: Stage, job: str) -> float:
    """The median from storing a one-off run, while Duely is idle, until its handler reads the clock."""
    since = time.time()
    for _ in range(CLAIMS):
        stage.api.until(f"/v1/runs/{stage.api.create('/v1/runs', job=job)['id']}", "done")
    late = "percentile_disc(0.5) WITHIN GROUP (ORDER BY result::float8 - extract(epoch FROM due_at))"
    job_id = stage.api.read(f"/v1/jobs/{job}")["id"]
    return 1000 * float(stage.over_runs(job_id, late, f"due_at >= to_timestamp({since})"))


def findings(none: Stage, many: Stage, total: int, size: int) -> Iterator[tuple[str, bool]]:
    job = store_waiting(many, total)
    none.api.create("/v1/jobs", name=job, handler="clock")
    before, after = in_turn([none, many], lambda stage: claim_ms(stage, job))
    line = f"a claim: {before:.1f} ms with none, {after:.1f} ms with {total:,} ({after / before:.2f} times)"
    yield line, after <= before * MOST_SLOWER

    yield from _idle(none, many)

    before, after = in_turn([none, many], lambda stage: burst(stage, size))
    line = f"a burst of {size:,}: {before:,.0f} a second with none, {after:,.0f} with them ({after / before:.2f} times)"
    yield line, after >= before / MOST_SLOWER
    before, after = (megabytes(stage.pids["runner"]) for stage in (none, many))
    line = f"the runner's memory: {before:.0f} MB with none, {after:.0f} MB with them ({after / before:.2f} times)"
    yield line, after <= before * MOST_MEMORY
    expect("waiting runs", many.duely.query("SELECT count(wake_at) FROM runner.runs"), total)


def _idle(none: Stage, many: Stage) -> Iterator[tuple[str, bool]]:
    # Microseconds in a second, of which 10,000 are one per cent.
    with metered(none, IDLE_SECONDS), metered(many, IDLE_SECONDS):
        time.sleep(IDLE_SECONDS)
    for name in ("runner", "Postgres for runner"):
        before, after = (stage.costs[-1][name] / 10_000 for stage in (none, many))
        yield f"idle, {name}: {before:.1f}% of a core with none, {after:.1f}% with them", after < MOST_IDLE_PERCENT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiting", type=int, default=1_000_000, help="how many runs wait")
    parser.add_argument("--burst", type=int, default=10_000, help="how many schedules a burst has")
    given = parser.parse_args()
    if given.waiting < 5 or given.burst < 1:
        parser.error("--waiting must be at least 5, and --burst at least 1")
    missed = 0
    with running_postgres() as postgres, staged("kafka", postgres) as none, staged("kafka", postgres) as many:
        for line, met in findings(none, many, given.waiting, given.burst):
            print(f"{'met   ' if met else 'MISSED'} {line}", flush=True)
            missed += not met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
