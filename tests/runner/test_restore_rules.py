"""What `settle` makes of a run that a restore may have forgotten a call for."""

import asyncio
import random
from collections import Counter
from datetime import timedelta
from uuid import uuid4

import pytest
from msgspec.structs import replace

from duely_hosting.replayable import is_replayable
from duely_hosting.step_state import StepState
from duely_runner.policy import settle
from duely_runner.policy.run import Case, Declines, Outcome, Rules, Run
from examples.standing_order import standing_order
from tests.runner.restore_world import RestoreWorld
from tests.runner.world import SECOND, START, TIMEOUT, blank
from tests.support import handlers

DAY = timedelta(days=1)
QUIET = START + TIMEOUT
RULES = Rules(None, 0, 0, False, True, 1, SECOND, SECOND, None, declines=Declines((402,), (DAY,)))
UNCHECKED = replace(RULES, has_check=False)
BETWEEN_TRIES = {"state": "retrying", "attempt": 1, "try_end": "declined", "ready_at": None, "wake_at": START + DAY}


def doubted(rules, **fields):
    counters = dict.fromkeys(["lease_token", "attempt", "attempt_base", "checks", "held_reports"], 0)
    usual = {"id": uuid4(), "state": "scheduled", "due_at": START, "ready_at": START, "try_number": 1, **counters}
    return settle.doubt(blank(Run, **usual | fields), rules, False, START, QUIET, START)


def started(run, rules):
    return settle.start(run, rules.pack(), QUIET, TIMEOUT, TIMEOUT)


def checked(run, rules, verdict):
    return settle.after_check(started(run, rules), rules, Outcome(verdict), QUIET)


def not_applied(run, rules):
    return settle.resolve(Case(run, rules, False, None, QUIET), False, None, True, run.attempt)


@pytest.mark.parametrize("with_steps", [False, True])
async def test_a_payment_is_taken_at_most_once_whatever_is_forgotten(with_steps):
    seen = Counter()
    for seed in range(1000):
        world = RestoreWorld(random.Random(seed), with_steps)
        try:
            await world.live_through_restores()
        except AssertionError as error:
            raise AssertionError(f"seed {seed}: {error}: {world.log}") from error
        seen.update({*world.log, world.run.state})

    states = ("scheduled", "started", "waiting", "retrying", "reconciling", "needs_review")
    wanted = {*(f"restored as {state}" for state in states), "recalled", "spent key", "done", "failed", "cancelled"}
    assert {what for what in wanted if seen[what] < 5} == set()


def test_a_run_that_was_never_called_gets_its_first_attempt_at_once_after_its_check():
    run = doubted(RULES)
    assert (run.state, run.ready_at) == ("reconciling", QUIET)
    run = checked(run, RULES, "not_applied")
    assert (run.state, run.ready_at, run.error, run.forgotten) == ("retrying", START, None, False)
    assert (started(run, RULES).attempt, started(run, RULES).try_number) == (1, 1)


def test_a_run_past_its_expiry_is_checked_before_it_may_end():
    rules = replace(RULES, expires_after=SECOND)
    run = doubted(rules)
    assert settle.instead_of_starting(run, rules, False, QUIET) is None
    assert checked(run, rules, "applied").state == "done"
    assert settle.instead_of_starting(checked(run, rules, "not_applied"), rules, False, QUIET).state == "failed"


def test_a_later_try_keeps_its_time():
    by_check = [checked(doubted(RULES, **BETWEEN_TRIES), RULES, verdict) for verdict in ("declined", "not_applied")]
    for run in (*by_check, not_applied(doubted(UNCHECKED, **BETWEEN_TRIES), UNCHECKED)):
        assert (run.state, run.ready_at, run.wake_at) == ("retrying", None, START + DAY)


def test_a_forgotten_decline_spends_the_first_key():
    run = checked(doubted(RULES), RULES, "declined")
    assert (run.wake_at, started(run, RULES).try_number) == (QUIET + DAY, 2)


def test_a_job_that_fails_in_doubt_loses_no_order_to_a_restore():
    assert doubted(replace(UNCHECKED, fails_in_doubt=True)).state == "needs_review"


def test_an_idempotent_job_is_called_under_the_same_key_and_a_refusal_proves_nothing():
    rules = replace(UNCHECKED, idempotent=True)
    run = started(doubted(rules), rules)
    assert (run.state, run.try_number) == ("started", 1)
    assert settle.after_attempt(run, rules, Outcome("permanent", sent=True), QUIET).state == "needs_review"


def test_a_run_that_is_cancelled_in_review_is_not_called_by_a_bulk_verdict():
    assert not_applied(settle.cancel(doubted(UNCHECKED), "cancelled", START), UNCHECKED).state == "cancelled"


def test_a_person_can_still_carry_on_a_cancelled_run_whose_step_has_had_its_effect():
    steps = StepState("running", lasting_effects=1, ask_from=QUIET)
    run = settle.cancel(doubted(UNCHECKED).with_steps(steps), "cancelled", START)
    assert (run.state, not_applied(run, UNCHECKED).state) == ("needs_review", "retrying")


async def leaves_early(run):
    if run.payload is None:
        return None
    return await asyncio.gather(run.step("one", print), run.step("two", print))


def steps_either_way(run):
    if run.payload:
        run.step("one", print)
    else:
        run.step("two", print)


def pays_outside_a_step(run):
    if run.payload:
        return handlers.post(run)
    return run.step("one", print)


def steps_only_sometimes(run):
    if run.payload:
        run.step("one", print)
    else:
        handlers.post(run)


def only_defines_a_step(run):
    def later():
        return run.step("one", print)

    handlers.post(run, later=later)


def test_a_handler_is_run_to_reach_its_checks_only_if_it_is_sure_to_use_steps():
    sure = [standing_order, handlers.once_checked, handlers.order, leaves_early, steps_either_way]
    unsure = [handlers.plain, pays_outside_a_step, steps_only_sometimes, only_defines_a_step, print, lambda run: 0]
    assert [one for one in sure + unsure if is_replayable(one)] == sure
