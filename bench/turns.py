"""Measurements that take turns, so that the machine's drift falls on each alike."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from statistics import median
from typing import TypeVar

from bench.stage import Stage

ROUNDS = 5

Name = TypeVar("Name", bound=Hashable)


def samples_in_turn(measures: Mapping[Name, Callable[[], float]], rounds: int) -> dict[Name, list[float]]:
    samples: dict[Name, list[float]] = {name: [] for name in measures}
    for round_ in range(rounds):
        for name in list(measures)[:: -1 if round_ % 2 else 1]:
            samples[name].append(measures[name]())
    return samples


def in_turn(stages: list[Stage], measure: Callable[[Stage], float]) -> list[float]:
    """Each one's median. The first round is not counted: the consumers join."""
    samples = samples_in_turn({stage: partial(measure, stage) for stage in stages}, 1 + ROUNDS)
    return [median(own[1:]) for own in samples.values()]
