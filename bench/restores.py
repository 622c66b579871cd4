"""Whether 10,000 runs in doubt clear by themselves, within their job's limits: `python -m bench.restores`.

The shop has been paid for half of the orders, of which Duely knows nothing. Fails unless each is paid exactly once.
"""

import argparse
import sys
import time
from collections import Counter

from bench.receiver import receiving
from bench.stage import expect, instant, staged, wait_until_all
from tests.support.postgres import running_postgres
from tests.support.waiting import wait_for

TIMEOUT = 5
LEAD = 10
CONCURRENCY = 20
# The rate allows a late worker a small burst.
RATE_SLACK = 1.1

_MOST_AT_ONCE = """
    SELECT max(at_work) FROM (
        SELECT sum(change) OVER (ORDER BY at, change) AS at_work
        FROM runner.whole_history, LATERAL (VALUES (started_at, 1), (finished_at, -1)) AS ends (at, change)
    ) AS moments"""
_MOST_IN_A_SECOND = (
    "SELECT max(count) FROM (SELECT count(*) FROM runner.whole_history GROUP BY date_trunc('second', started_at)) AS s"
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="how many runs are in doubt")
    parser.add_argument("--rate", type=int, default=300, help="the job's calls_per_second")
    given = parser.parse_args()
    if given.runs < 2 or given.rate < 20:
        parser.error("--runs must be at least 2, and --rate at least 20")
    with running_postgres() as postgres, staged("up", postgres) as stage, receiving() as shop:
        duely, total = stage.duely, given.runs
        limits = {"concurrency": CONCURRENCY, "calls_per_second": given.rate, "timeout": TIMEOUT}
        job = stage.job(http={"url": f"{shop.url}/call", "reconcile_url": f"{shop.url}/check"}, paused=True, **limits)
        stage.create(job, total, lambda _: {"recurrence": {"at": instant(time.time() + LEAD)}})
        wait_until_all(lambda: stage.over_runs(job, "count(*)"), total)
        paid_before = [id_.encode() for id_ in stage.over_runs(job, "array_agg(id::text)")[::2]]
        shop.paid.update(paid_before)

        duely.process.stop()
        duely.process.env["DUELY_RESTORED"] = "bench"
        duely.process.start().ready()
        stage.api.call("POST", f"/v1/jobs/{job}/resume")
        expect("runs in doubt", duely.admin.read("/v1/admin/recovery")["runs_in_doubt"], total)
        wait_for(lambda: duely.admin.post("/v1/admin/recovery/resume", json={}).is_success)
        resumed_at = time.time()
        stage.wait_for_runs(job, total)

        expect("orders by how often they were paid", Counter(Counter(paid_before + shop.calls).values()), {1: total})
        expect("runs in doubt", duely.admin.read("/v1/admin/recovery")["runs_in_doubt"], 0)
        seconds = float(stage.over_runs(job, "extract(epoch FROM max(finished_at))")) - resumed_at
        calls, at_once, rate = len(shop.calls) + shop.checks, *map(duely.query, (_MOST_AT_ONCE, _MOST_IN_A_SECOND))
    print(f"{total:,} runs cleared in {seconds:.0f} s, with {shop.checks:,} checks and {len(shop.calls):,} calls")
    print(f"that is {seconds / (calls / given.rate):.2f} times what the job's rate allows")
    print(f"at most {at_once} at once (limit {CONCURRENCY}), and {rate} in a second (limit {given.rate})")
    return 0 if at_once <= CONCURRENCY and rate <= given.rate * RATE_SLACK else 1


if __name__ == "__main__":
    sys.exit(main())
