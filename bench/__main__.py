"""Duely against its peers and its targets: `make bench`. Fails if work is left undone or a target is missed."""

import argparse
import sys
import traceback
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench import targets
from bench.peers.rounds import NOTES, SIZES, rounds
from bench.sitting import UNUSUAL, USUAL, Sitting, show
from bench.stage import CLIENTS, CONCURRENCY, HTTP_CONCURRENCY, expect
from bench.targets import Figures
from duely_cli.local.postgres import embedded_postgres
from tests.support.postgres import Postgres, query


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    names = [*USUAL, *UNUSUAL, *NOTES]
    parser.add_argument("--only", nargs="+", choices=names, default=USUAL, metavar="NAME", help=", ".join(names))
    parser.add_argument("--mode", choices=["up", "kafka"], help="one process, or five over Kafka; default both")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size, for a quick try")
    parser.add_argument("--no-peers", action="store_true", help="nor the last release, which needs git history")
    parser.add_argument("--rate", type=int, help="runs a second under the snapshot; default half the burst's")
    given = parser.parse_args()
    if min(given.repeats, given.scale, 1 if given.rate is None else given.rate) <= 0:
        parser.error("--repeats, --scale and --rate must be above 0")
    if {"own-rules", "disk"} & set(given.only) or ("snapshot" in given.only and not given.rate):
        given.only = [*given.only, "burst"]
    return given


def scaled(scale: float, size: int) -> int:
    return max(1, round(size * scale))


def measure_peers(postgres: Any, given: argparse.Namespace) -> tuple[Figures, set[str]]:
    """The figures of the peers that the chosen workloads are compared with, and the names of those that failed."""
    wanted = {theirs for ours, theirs, _ in targets.AT_LEAST if ours in given.only} | set(given.only)
    wanted &= set(NOTES)
    sized = partial(scaled, given.scale)
    samples: dict[str, list[float]] = {name: [] for name in NOTES if name in wanted}
    for name, rate in rounds(wanted, sized, given.repeats, postgres):
        samples[name].append(rate)
        print(f"  {name}: {rate:,.0f} a second", flush=True)
    figures: Figures = {}
    for name, rates in samples.items():
        if len(rates) == given.repeats:
            figures[name] = show(name, f"a second, of {sized(SIZES[name]):,}; {NOTES[name]}", rates)
    return figures, wanted - set(figures)


def main() -> int:
    given = options()
    print(
        f"Jobs have concurrency {CONCURRENCY:,} (noop) or {HTTP_CONCURRENCY} (HTTP); {CLIENTS} clients store schedules."
    )
    print("Runs are timed from `due_at` to `finished_at`, which Duely stamps just before it commits.")
    if given.scale != 1:
        print(f"Sizes are {given.scale} of those that the targets are for.")
    missed = False
    # Never a container: its processes could not be metered.
    with TemporaryDirectory(prefix="duely-bench-") as data, embedded_postgres(Path(data)) as url:
        postgres = Postgres(url)
        for setting in ("fsync", "synchronous_commit"):
            expect(setting, query(postgres.url, f"SHOW {setting}"), "on")
        print(f"Postgres {query(postgres.url, 'SHOW server_version')}, fsync on.", flush=True)
        theirs, failed = ({}, set()) if given.no_peers else measure_peers(postgres, given)
        modes = [given.mode] if given.mode else ["up", "kafka"]
        for mode in modes if set(given.only) - set(NOTES) else []:
            print(f"{mode}:", flush=True)
            sitting = Sitting(mode, postgres, given.only, given.repeats, partial(scaled, given.scale))
            try:
                sitting.measure(not given.no_peers, given.rate)
            except Exception:
                traceback.print_exc()  # What has been measured is still judged.
                failed.add(mode)
            for line, met in (*targets.verdicts(theirs | sitting.figures), *sitting.verdicts):
                print(f"{'met   ' if met else 'MISSED'} {mode}: {line}", flush=True)
                missed |= not met
    for name in sorted(failed):
        print(f"MISSED {name} did not finish, so its targets were not judged")
    return 1 if missed or failed else 0


if __name__ == "__main__":
    sys.exit(main())
