"""Whatever calls, checks, crashes, edits of the job and people's decisions bring, `settle` keeps the promises."""

import random
from collections import Counter

import pytest

from tests.runner.payment_world import PaymentWorld
from tests.runner.world import World


@pytest.mark.parametrize("with_steps", [False, True])
def test_a_run_comes_to_rest_with_each_effect_at_most_once_and_failed_means_none(with_steps):
    seen = Counter()
    for seed in range(4000):
        world = World(random.Random(seed), with_steps)
        try:
            world.live()
            world.judge()
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {world.log}") from error
        seen.update({*world.log, world.run.state})

    # Otherwise the promises could hold only because nothing was tried.
    edits = {"edit check", "edit place", "edit max_attempts", "delete", *([] if with_steps else ["edit idempotent"])}
    people = {"cancel", "retry", "reconcile", "resolve applied", "resolve not_applied"}
    calls = {"check", "lost lease", *(["step reserve", "step pay", "step in doubt"] if with_steps else ["ambiguous"])}
    endings = {"done", "failed", "cancelled", "needs_review"}
    assert {what for what in edits | people | calls | endings if seen[what] < 20} == set()


@pytest.mark.parametrize("with_steps", [False, True])
async def test_a_payment_is_taken_at_most_once_whenever_its_reports_come(with_steps):
    seen = Counter()
    for seed in range(2000):
        world = PaymentWorld(random.Random(seed), with_steps)
        try:
            await world.live()
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {error}: {world.log}") from error
        seen.update({*world.log, world.run.state})

    reports = {f"{when} report" for when in ("early", "waiting", "repeated", "old", "needs_review", "done")}
    wanted = {*reports, "timeout", "next try", "cancel", "resolve", "done", "failed", "cancelled"}
    assert {what for what in wanted | ({"undone", "resolve undo"} if with_steps else set()) if seen[what] < 10} == set()
