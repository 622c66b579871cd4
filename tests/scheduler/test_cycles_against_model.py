"""Random edits, overrides, pauses, downtimes, backfills and new data. A failure lists its seed's moves.

For a longer search: `MODEL_SEEDS=100:400 pytest tests/scheduler/test_cycles_against_model.py`.
"""

import os
from collections import Counter

from tests.scheduler.any_rule import AnyRule
from tests.scheduler.beside_model import BesideModel

MOVES = 30


async def play(db, use, usual_seeds):
    tally = Counter()
    for seed in range(*map(int, os.environ.get("MODEL_SEEDS", usual_seeds).split(":"))):
        await use(db, seed, tally).play(MOVES)
    assert tally["refused"] < tally["edits"] / 5, "a scheduler that refuses its edits gets none of them wrong"
    return tally


async def test_each_cycle_of_a_rule_with_one_time_a_day_runs_or_is_skipped_as_the_model_says(db):
    tally = await play(db, BesideModel, "0:14")

    assert all(tally[outcome] for outcome in ("ran", "missed", "paused", "override", "backfilled"))


async def test_no_cycle_of_any_kind_of_rule_runs_twice_or_is_lost_and_the_preview_is_what_follows(db):
    tally = await play(db, AnyRule, "0:6")

    assert tally["ran"]
