"""Reports that come early, late, or against the record of a handler's steps, through whole trial runs."""

from functools import partial

import pytest

from duely import Applied, Declined, NotApplied, Pending, Permanent, Transient
from tests.handlers.test_undo import World, trial_of

JOB = {"wait": {"timeout": "P7D"}, "declines": {"retry_after": ["P3D", "P3D"]}}


def order(faults, steps=("charge", "ship"), refundable=False, **job):
    world = World()
    world.faults = faults

    async def handle(run):
        for name in steps:
            undo = partial(world.do, "refund") if refundable and name == "charge" else None
            await run.step(name, partial(world.do, name), once=True, reconcile=lambda: world.verdict, undo=undo)

    return world, trial_of(handle, **JOB, **job)


@pytest.mark.parametrize(("outcome", "state"), [("applied", "done"), ("declined", "retrying")])
async def test_an_early_report_reaches_a_step_that_is_safe_to_repeat(outcome, state):
    def hand_over():
        trial.report(outcome)
        raise Pending

    async def handle(run):
        await run.step("charge", hand_over, once=False)

    trial = trial_of(handle, **JOB)
    await trial.run()
    assert (trial.state, trial.try_number) == (state, 1)


@pytest.mark.parametrize(("error", "state"), [(Transient(retry_after=3600), "retrying"), (Permanent(), "failed")])
async def test_a_late_report_of_the_charge_is_not_taken_for_a_later_step(error, state):
    world, trial = order({"charge": [Pending()], "ship": [error]}, refundable=True)
    world.verdict = Applied()
    await trial.run()
    await trial.advance("P7D")
    trial.report("applied")
    assert trial.state == state


async def test_a_step_that_finished_in_an_earlier_try_may_be_confirmed():
    _, trial = order({"ship": [Declined()]})
    await trial.run()
    await trial.advance("P3D")
    trial.report("applied", try_number=1, step="charge")
    assert trial.state == "done"
    trial.report("applied", try_number=1, step="ship")
    assert trial.state == "needs_review"


@pytest.mark.parametrize(
    ("verdict", "retry", "state", "log", "tries"),
    [
        ("applied", False, "done", ["charge"], 1),
        ("not_applied", False, "failed", ["charge"], 1),
        ("not_applied", True, "done", ["charge", "charge"], 2),
    ],
)
async def test_a_finished_step_that_is_reported_declined_needs_a_verdict(verdict, retry, state, log, tries):
    world, trial = order({}, ["charge"], refundable=True)
    await trial.run()
    trial.report("declined")
    assert trial.state == "needs_review"
    trial.resolve(verdict, retry=retry)
    await trial.run()
    assert (trial.state, world.log, trial.try_number) == (state, log, tries)
    assert state != "done" or trial.steps == {"charge": f"charge {len(log)}"}


async def test_a_dispute_between_steps_does_not_end_the_run_unshipped():
    world, trial = order({"charge": [Pending()]})
    await trial.run()
    trial.report("applied"), trial.report("reversed")
    trial.resolve("applied")
    await trial.run()
    assert (trial.state, world.log) == ("done", ["ship"])


async def test_a_run_whose_dispute_is_rejected_goes_on_waiting_and_hears_what_came_meanwhile():
    world, trial = order({"charge": [Declined(), Pending()]})
    await trial.run()
    await trial.advance("P3D")
    trial.report("applied", try_number=1)
    trial.resolve("not_applied")
    assert trial.state == "waiting"
    trial.report("reversed", try_number=1), trial.report("declined", try_number=2)
    trial.resolve("not_applied")
    assert (trial.state, trial.try_number, world.log) == ("retrying", 2, [])


async def test_two_tries_that_were_both_paid_are_both_shown_to_a_person():
    _, trial = order({"charge": [Declined(), Pending()]}, ["charge"])
    await trial.run()
    await trial.advance("P3D")
    trial.report("applied", try_number=1)
    trial.resolve("applied")
    await trial.run()
    trial.report("applied", try_number=2)
    assert (trial.state, "so was another try" in trial.error) == ("needs_review", True)


async def test_a_decline_of_a_try_that_was_sent_twice_is_checked_first():
    world, trial = order({"charge": [TimeoutError(), Pending()]})
    world.verdict = NotApplied()
    await trial.run()
    world.verdict = Pending()
    trial.report("declined")
    await trial.advance("P6D")
    assert (trial.state, trial.try_number, world.log) == ("waiting", 1, [])


async def test_a_final_decline_of_an_earlier_try_stops_the_tries():
    _, trial = order({"charge": [Declined(), Pending()]})
    await trial.run()
    await trial.advance("P3D")
    trial.report("declined", try_number=1, final=True), trial.report("declined", try_number=2)
    assert trial.state == "failed"


async def test_a_decline_outside_the_steps_brings_no_try_that_would_call_nothing():
    async def handle(run):
        await run.step("submit", lambda: 1, once=True)
        raise Declined

    trial = trial_of(handle, **JOB)
    await trial.run()
    assert (trial.state, trial.events.count("run.declined")) == ("needs_review", 1)
