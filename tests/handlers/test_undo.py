"""Undo, and steps that run side by side or whose exceptions are caught, through whole trial runs."""

import asyncio
from contextlib import asynccontextmanager, suppress
from functools import partial
from uuid import uuid4

import pytest

from duely import ApiError, Applied, Declined, NotApplied, Pending, Permanent, Transient, Unknown, handler
from duely.testing import Trial


class World:
    """Logs each effect. `faults` has what the next calls of an action raise instead."""

    def __init__(self):
        self.log, self.faults, self.verdict = [], {}, Unknown()

    def do(self, what, *_):
        if self.faults.get(what):
            raise self.faults[what].pop(0)
        self.log.append(what)
        return f"{what} {self.log.count(what)}"

    async def slowly(self, what, turns=1):
        for _ in range(turns):
            await asyncio.sleep(0)
        return self.do(what)

    def undoable(self, run, name, **options):
        return run.step(name, partial(self.do, name), undo=partial(self.do, f"undo {name}"), **options)

    def charge(self, run):
        return run.step("charge", partial(self.do, "charge"), once=True, reconcile=lambda: self.verdict)


def trial_of(function, **settings):
    return Trial(handler(str(uuid4()))(function), **settings)


@pytest.fixture
def world():
    return World()


@pytest.fixture(params=["async", "plain"])
def order(request, world):
    """Three steps with an undo, and then a charge that is refused once."""

    async def awaiting(run):
        return [await world.undoable(run, name) for name in "abc"] + [await world.charge(run)]

    def plain(run):
        return [world.undoable(run, name) for name in "abc"] + [world.charge(run)]

    world.faults["charge"] = [Permanent("no such customer")]
    return trial_of(awaiting if request.param == "async" else plain, retry={"max_attempts": 4}, wait={})


UNDONE = ["a", "b", "c", "undo c", "undo b", "undo a"]


async def test_steps_are_undone_in_reverse_order_and_run_again_on_a_retry(order, world):
    assert (await order.run(), order.error, order.steps, world.log) == ("failed", "no such customer", {}, UNDONE)
    order.retry()
    assert (await order.run(), order.result) == ("done", ["a 2", "b 2", "c 2", "charge 1"])
    assert order.idempotency_key == f"{order.id}.2"


@pytest.mark.parametrize("step", "abc")
async def test_an_undo_that_a_crash_cut_short_is_not_repeated(order, world, step):
    assert await order.run(crash_after_undo=step) == "needs_review"
    assert f"the undo of step {step} may or may not have had its effect" in order.error
    assert (await order.advance("P30D"), world.log[-1]) == ("needs_review", f"undo {step}")
    order.resolve("applied")
    assert (await order.run(), world.log) == ("failed", UNDONE)


async def test_each_undo_runs_once_though_the_worker_dies_in_every_one(order, world):
    for step in "cba":
        await order.run(crash_after_undo=step)
        order.resolve("applied")
    assert (order.state, world.log) == ("failed", UNDONE)


async def test_an_undo_that_is_turned_away_is_tried_again_without_the_others(order, world):
    world.faults["undo b"] = [Transient("busy")] * 2
    assert (await order.run(), world.log) == ("failed", UNDONE)


@pytest.mark.parametrize("faults", [[Permanent("gone")], [Declined("no")], [Transient("busy")] * 4, [OSError("reset")]])
async def test_an_undo_that_cannot_finish_needs_review_and_holds_up_the_earlier_ones(order, world, faults):
    world.faults["undo b"] = list(faults)
    assert (await order.advance("P1D"), world.log) == ("needs_review", UNDONE[:4])
    assert "the undo of step b" in order.error
    with pytest.raises(ApiError, match="step b is still to be undone"):
        order.resolve("not_applied")
    order.resolve("not_applied", retry=True)
    assert (await order.run(), world.log) == ("failed", UNDONE)


@pytest.mark.parametrize("doubt", [OSError("reset"), Pending()])
async def test_nothing_is_undone_while_a_later_step_is_in_doubt(order, world, doubt):
    world.faults["charge"] = [doubt]
    await order.advance(0)
    order.cancel()
    assert (await order.advance("P30D"), world.log) == ("needs_review", UNDONE[:3])
    world.verdict = NotApplied()
    order.reconcile()
    assert (await order.run(), world.log) == ("cancelled", UNDONE)


async def test_nothing_is_undone_once_a_step_with_no_undo_has_had_its_effect(world):
    async def cannot_ship(run):
        await world.undoable(run, "a")
        await world.charge(run)
        raise Permanent("no such address")

    assert (await trial_of(cannot_ship).run(), world.log) == ("needs_review", ["a", "charge"])


async def test_what_was_worked_out_from_an_undone_step_is_worked_out_again(world):
    async def labelled(run):
        before = await run.step("price", partial(world.do, "price"), once=False)
        box = await world.undoable(run, "box")
        label = await run.step("label", lambda: f"for {box}", once=False)
        await world.charge(run)
        return [before, label]

    world.faults["charge"] = [Permanent()]
    trial = trial_of(labelled)
    await trial.run()
    trial.retry()
    assert (await trial.run(), trial.result) == ("done", ["price 1", "for box 2"])


async def test_an_undo_gets_its_steps_result_while_what_the_handler_opened_is_open(world):
    @asynccontextmanager
    async def connection():
        world.do("open")
        try:
            yield
        finally:
            world.do("close")

    async def connected(run):
        async with connection():
            await run.step("a", lambda: "seat 4", undo=lambda seat: world.slowly(f"free {seat}"))
        raise Permanent

    assert await trial_of(connected).run() == "failed"
    assert world.log == ["open", "close", "open", "free seat 4", "close"]


async def gathered(*steps):
    return await asyncio.gather(*steps)


async def grouped(*steps):
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(step) for step in steps]
    return [task.result() for task in tasks]


side_by_side = pytest.mark.parametrize("together", [gathered, grouped])


@side_by_side
async def test_steps_run_side_by_side_and_nested_and_none_is_repeated(world, together):
    async def wide(run):
        async def outer():
            return await run.step("inner", partial(world.slowly, "inner"))

        both = await together(run.step("outer", outer), run.step("beside", partial(world.slowly, "beside", 9)))
        return [*both, await world.charge(run)]

    world.faults["charge"] = [Transient()]
    trial = trial_of(wide)
    assert (await trial.run(), trial.attempts, trial.result) == ("done", 2, ["inner 1", "beside 1", "charge 1"])


@side_by_side
async def test_steps_that_ran_side_by_side_are_undone_in_the_reverse_of_their_finishing(world, together):
    async def wide(run):
        turns = {"a": 9, "b": 1, "c": 5}
        await together(
            *(
                run.step(name, partial(world.slowly, name, n), undo=lambda _, name=name: world.slowly(f"undo {name}"))
                for name, n in turns.items()
            )
        )
        raise Permanent

    assert await trial_of(wide).run() == "failed"
    assert world.log == ["b", "c", "a", "undo a", "undo c", "undo b"]


@side_by_side
@pytest.mark.parametrize("refusal", [Permanent("full"), Declined("full")])
async def test_a_step_is_undone_when_one_beside_it_is_refused(world, together, refusal):
    async def wide(run):
        hotel = run.step("hotel", partial(world.slowly, "hotel", 9))
        await together(hotel, run.step("car", partial(world.do, "car"), undo=lambda _: world.slowly("undo car", 5)))

    world.faults["hotel"] = [refusal]
    trial = trial_of(wide)
    assert (await trial.run(), world.log) == ("failed", ["car", "undo car"])
    assert trial.error.startswith("full")


@side_by_side
async def test_a_step_that_its_neighbour_cut_short_is_in_doubt(world, together):
    async def wide(run):
        await world.undoable(run, "a")
        await together(run.step("slow", asyncio.Event().wait), run.step("quick", partial(world.slowly, "quick")))

    world.faults["quick"] = [Permanent()]
    assert (await trial_of(wide).run(), world.log) == ("needs_review", ["a"])


async def test_a_step_whose_undo_no_replay_could_reach_is_refused_before_its_effect(world):
    async def nested(run):
        await run.step("book", lambda: world.undoable(run, "seat"), once=False)

    trial = trial_of(nested, retry={"max_attempts": 1})
    assert (await trial.run(), world.log) == ("failed", [])
    assert "step seat has an undo, so it may not be inside step book" in trial.error


@pytest.mark.parametrize("caught", [Exception, BaseException])
@pytest.mark.parametrize(("said", "state"), [(Declined("no funds"), "retrying"), (Pending(), "waiting")])
async def test_a_handler_cannot_carry_on_past_a_step_that_is_declined_or_pending(world, caught, said, state):
    async def careless(run):
        with suppress(caught):
            await world.charge(run)
        with suppress(caught):
            await run.step("ship", partial(world.do, "ship"))
        return "shipped"

    world.faults["charge"] = [said]
    trial = trial_of(careless, wait={}, declines={"retry_after": ["P1D"]})
    assert (await trial.run(), world.log) == (state, [])
    world.verdict = Applied()
    assert (await trial.advance("P8D"), world.log.count("ship")) == ("done", 1)


@pytest.mark.parametrize("later", [ZeroDivisionError, Permanent])
async def test_a_repeatable_step_that_was_cut_short_is_not_left_standing(later):
    stock, errors = [], [ZeroDivisionError, later]

    def reserve():
        stock[:] = ["reserved"]
        raise errors.pop(0)

    @handler(f"cut-short-{later.__name__}")
    async def order(run):
        await run.step("reserve", reserve, once=False, undo=lambda _: stock.clear())
        raise Permanent

    trial = Trial(order, retry={"max_attempts": 2})
    await trial.run()
    assert (trial.state, stock) == ("needs_review", ["reserved"])
    trial.resolve("applied")
    await trial.run()
    assert (trial.state, stock) == ("failed", [])


async def test_a_handler_that_caught_a_steps_error_is_undone_all_the_same():
    undone = []

    def refuse():
        raise Permanent

    @handler("second-warehouse")
    async def order(run):
        try:
            await run.step("first", refuse)
        except Permanent:
            await run.step("second", lambda: 2, undo=undone.append)
        await run.step("charge", refuse, once=True)

    trial = Trial(order)
    await trial.run()
    assert (trial.state, undone) == ("failed", [2])
