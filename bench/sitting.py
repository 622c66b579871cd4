"""Duely's own measurements in one mode. It takes turns with the release."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from typing import Any

from bench import copies, costs, steady, throughput
from bench.stage import RELEASE, Stage, staged
from bench.targets import Figures
from bench.turns import samples_in_turn
from tests.chaos.release import Release, install_release

USUAL = [
    "idle",
    "burst",
    "own-rules",
    "http",
    "disk",
    "create",
    "file-500",
    "file",
    "large",
    "stored",
    "lateness",
    "snapshot",
]
UNUSUAL = ["wide"]
BURST = 10_000
LARGE = 100_000
STORED_RUNS = 2_000_000
STORED_SCHEDULES = 1_000_000
STEADY_RATE = 200
SNAPSHOT_SECONDS = 300

# Where it runs, what it does, and its size.
Workload = tuple[Stage, Callable[[Stage, int], float], int]


def show(name: str, what: str, samples: Sequence[float]) -> float:
    print(f"  {name} ({what}): {' '.join(f'{one:,.0f}' for one in samples)}; median {median(samples):,.0f}", flush=True)
    return median(samples)


@dataclass
class Sitting:
    mode: str
    postgres: Any
    wanted: Collection[str]
    repeats: int
    sized: Callable[[int], int]
    figures: Figures = field(default_factory=dict)
    verdicts: list[tuple[str, bool]] = field(default_factory=list)

    def measure(self, with_release: bool, rate: int | None) -> None:
        with self._warm() as ours:
            if "idle" in self.wanted:
                self._idle(ours)
            if with_release and {"burst", "http", "disk"}.intersection(self.wanted):
                with self._warm(install_release(RELEASE)) as theirs:
                    self._bursts(ours, theirs)
            else:
                self._bursts(ours, None)
            self._rates({"wide": (ours, throughput.wide_burst, BURST)})
            self._rates({"create": (ours, throughput.creation, BURST)})
            self._at_scale(ours)
            self._rates({"file-500": (ours, partial(throughput.file, per_call=500, repeats="allow"), LARGE)})
            self._rates({"file": (ours, throughput.file, LARGE)})
            self._lateness(ours)
            print(f"  bytes for a row: {costs.bytes_for_a_row(ours)}", flush=True)
        if "snapshot" in self.wanted:
            with self._warm() as stage:
                rate = rate or round(self.figures["burst"] / 2)
                self.verdicts += steady.under_a_snapshot(stage, rate, self.sized(SNAPSHOT_SECONDS))

    @contextmanager
    def _warm(self, release: Release | None = None) -> Iterator[Stage]:
        with staged(self.mode, self.postgres, release) as stage:
            # Not measured: the consumers join, and the pools fill.
            throughput.file(stage, 10)
            throughput.http_burst(stage, self.sized(1000))
            yield stage

    def _idle(self, stage: Stage) -> None:
        time.sleep(1)
        samples = [steady.idle(stage, self.sized(5)) for _ in range(self.repeats)]
        for name in stage.pids:
            percent, size = (median(column) for column in zip(*(sample[name] for sample in samples), strict=True))
            self.figures |= {f"idle {name}, % of a core": percent, f"idle {name}, MB": size}

    def _bursts(self, ours: Stage, theirs: Stage | None) -> None:
        for name, work, of_release in (
            ("burst", throughput.burst, "release"),
            ("http", throughput.http_burst, "release-http"),
        ):
            if name in self.wanted:
                group: dict[str, Workload] = {name: (ours, work, BURST)}
                group |= {of_release: (theirs, work, BURST)} if theirs else {}
                group |= {"own-rules": (ours, throughput.own_rules_burst, BURST)} if name == "burst" else {}
                self._rates(group)
        if "disk" in self.wanted and theirs:
            for _ in range(self.repeats if "own-rules" in self.wanted else 0):
                throughput.burst(theirs, self.sized(BURST))  # so that both have as many runs
            for name, stage in ("disk", ours), ("release-disk", theirs):
                self.figures[name] = costs.bytes_for_an_ended_run(stage)

    def _at_scale(self, ours: Stage) -> None:
        """Each takes turns with a plain burst, to which it is compared."""
        if "stored" in self.wanted:
            with self._warm() as full:
                throughput.burst(full, self.sized(BURST))
                copies.store_ended_runs(full.duely, self.sized(STORED_RUNS))
                self._rates(
                    {"stored": (full, throughput.burst, BURST), "beside-stored": (ours, throughput.burst, BURST)}
                )
        if "large" in self.wanted:
            with self._warm() as own:
                self._rates(
                    {"large": (own, throughput.large_burst, LARGE), "beside-large": (ours, throughput.burst, BURST)}
                )

    def _lateness(self, ours: Stage) -> None:
        if "lateness" in self.wanted:
            rate = self.sized(STEADY_RATE)
            samples = steady.lateness(ours, self.sized(STORED_SCHEDULES), rate, self.repeats)
            self.figures["lateness"] = show("lateness", f"p99 ms at {rate} a second, {ours.stored:,} stored", samples)

    def _rates(self, group: dict[str, Workload]) -> None:
        group = {name: one for name, one in group.items() if name in self.wanted or name not in (*USUAL, *UNUSUAL)}
        spent: dict[str, list[Any]] = {name: [] for name in group}

        def rate_of(name: str) -> float:
            stage, work, size = group[name]
            rate = work(stage, self.sized(size))
            spent[name].append(stage.costs[-1])
            return rate

        for name, rates in samples_in_turn({name: partial(rate_of, name) for name in group}, self.repeats).items():
            self.figures[name] = show(name, f"a second, of {self.sized(group[name][2]):,}", rates)
            print(f"    processor time for each, in microseconds: {costs.medians(spent[name])}", flush=True)
