"""Whether a burst has become slower than in earlier commits: `python -m bench.against`. It needs git history.

All run over Kafka and take turns, so that the machine's drift falls on each. Fails if the bound is missed.
"""

import argparse
import sys
from contextlib import ExitStack
from statistics import median

from bench import throughput
from bench.batches import RELEASE
from bench.costs import take_costs
from bench.stage import staged
from tests.chaos.release import install_release
from tests.support.postgres import running_postgres

LEAST = 0.97
ROUNDS = 7
SIZE = 10_000
WORK = {"burst": throughput.burst, "http": throughput.http_burst}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", nargs="*", default=[RELEASE])
    parser.add_argument("--work", choices=WORK, default="burst")
    given = parser.parse_args()
    work, releases = WORK[given.work], {"now": None} | {commit: install_release(commit) for commit in given.commits}
    rates: dict[str, list[float]] = {name: [] for name in releases}
    with running_postgres() as postgres, ExitStack() as stack:
        stages = {name: stack.enter_context(staged("kafka", postgres, one)) for name, one in releases.items()}
        for stage in stages.values():
            work(stage, 3000)  # Not measured: the consumers join.
            stage.costs.clear()
        names = list(stages)
        for _ in range(ROUNDS):
            for name in names:
                rates[name].append(work(stages[name], SIZE))
            names.append(names.pop(0))
        for name, stage in stages.items():
            print(f"{name}: {' '.join(f'{rate:,.0f}' for rate in rates[name])} a second")
            print(f"    processor time for each, in microseconds: {take_costs(stage)}")
    ratios = {commit: median(rates["now"]) / median(rates[commit]) for commit in given.commits}
    for commit, ratio in ratios.items():
        print(f"{'met   ' if ratio >= LEAST else 'MISSED'} {ratio:.2f} times the median of {commit}")
    return 0 if min(ratios.values()) >= LEAST else 1


if __name__ == "__main__":
    sys.exit(main())
