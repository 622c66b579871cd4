"""Whether a burst has become slower than in an earlier commit: `python -m bench.against`. It needs git history.

Both run over Kafka and take turns, so that the machine's drift falls on both. Fails if the bound is missed.
"""

import argparse
import sys
from functools import partial

from bench import throughput
from bench.batches import RELEASE
from bench.costs import take_costs
from bench.stage import staged
from bench.waiting import in_turn
from tests.chaos.release import install_release
from tests.support.postgres import running_postgres

LEAST = 0.97
WORK = {"burst": (throughput.burst, 10_000), "http": (throughput.http_burst, 5000)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    given = parser.parse_args()
    earlier, missed = install_release(given.commit), 0
    with running_postgres() as postgres, staged("kafka", postgres) as now, staged("kafka", postgres, earlier) as then:
        for name in given.only:
            work, total = WORK[name]
            ours, theirs = in_turn([now, then], partial(work, total=total))
            met = ours >= LEAST * theirs
            line = f"{name}: {ours:,.0f} a second, and {theirs:,.0f} in {given.commit} ({ours / theirs:.2f} times)"
            print(f"{'met   ' if met else 'MISSED'} {line}")
            for who, stage in (("now", now), (given.commit, then)):
                print(f"    microseconds for each run, {who}: {take_costs(stage)}", flush=True)
            missed += not met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
