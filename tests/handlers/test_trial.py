"""The handler API, through the helper that its users test with."""

from datetime import date
from decimal import Decimal

import pytest

from duely import Applied, NotApplied, Transient, Unknown, handler
from duely.testing import Report, Trial
from examples.standing_order import standing_order
from tests.support.shop import answer, charge


def trial_of(function, payload=None, **options):
    return Trial(handler(function.__name__, **options)(function), payload)


@pytest.fixture
def order(shop, receiver, monkeypatch):
    receiver.url("/carts", lambda call: call.reply(200, {"id": 7}))
    monkeypatch.setenv("SHOP_URL", receiver.url(""))
    return Trial(standing_order, {"basket": 17})


async def test_the_example_is_reconciled_after_a_crash_and_charges_once(order, shop, receiver):
    assert (await order.attempt(crash_after="checkout")).outcome == "ambiguous"
    assert (await order.attempt()).outcome == "ambiguous"
    assert await order.check() == Report("success", {"receipt": order.id})
    assert (shop.ledger, len(receiver.calls_to("/carts"))) == ([order.id], 1)


async def test_the_example_resumes_after_a_checkout_that_was_not_applied(order, shop, receiver):
    shop.script = [answer(500), charge]
    assert [(await step()).outcome for step in (order.attempt, order.check, order.attempt)] == [
        "ambiguous",
        "not_applied",
        "success",
    ]
    assert order.steps == {"prepare": {"id": 7}, "checkout": {"receipt": order.id}}
    assert (shop.ledger, len(receiver.calls_to("/carts"))) == ([order.id], 1)


async def test_the_example_takes_a_402_as_a_decline(order, shop, receiver):
    shop.script = [answer(402), charge]
    trial = Trial(standing_order, declines={"retry_after": ["P3D"]})
    assert (await trial.run(crash_after="prepare"), await trial.advance("P3D")) == ("retrying", "done")
    assert [call.headers["Idempotency-Key"] for call in shop.calls] == [trial.id, f"{trial.id}.2"]
    assert (shop.ledger, len(receiver.calls_to("/carts"))) == ([trial.id], 2)


async def test_numbers_stay_exact_and_a_step_gives_the_same_value_when_replayed():
    seen = []

    def exact(run):
        seen.append(run.step("price", lambda: (run.payload["price"], 0.1)))
        raise Transient

    trial = trial_of(exact, {"price": Decimal("19.990")})
    await trial.attempt(), await trial.attempt()
    assert repr(seen) == repr([[Decimal("19.990"), Decimal("0.1")]] * 2)


@pytest.mark.parametrize("caught", [Exception, BaseException])
async def test_a_handler_cannot_carry_on_past_a_step_in_doubt(caught):
    effects = []

    async def careless(run):
        for name in ("card", "other card"):
            try:
                return await run.step(name, lambda name=name: effects.append(name) or 1 / 0, once=True)
            except caught:
                continue
        return "gave up"

    assert ((await trial_of(careless).attempt()).outcome, effects) == ("ambiguous", ["card"])


@pytest.mark.parametrize(("verdict", "outcome"), [(Applied(1), "applied"), (NotApplied(), "not_applied")])
async def test_a_check_calls_no_action(verdict, outcome):
    effects = []

    async def two_steps(run):
        await run.step("a", lambda: effects.append("a"), once=True, reconcile=lambda: verdict)
        await run.step("b", lambda: effects.append("b"))

    trial = trial_of(two_steps)
    await trial.attempt(crash_after="a")
    assert ((await trial.check()).outcome, effects) == (outcome, ["a"])


@pytest.mark.parametrize("check", [Unknown, lambda: None, lambda: False, lambda: NotApplied, lambda: 1 / 0])
async def test_anything_but_a_verdict_is_unknown(check):
    async def stepped(run):
        await run.step("a", lambda: 1 / 0, once=True, reconcile=check)

    async def whole(run):
        raise TimeoutError

    for trial in (trial_of(stepped), trial_of(whole, reconcile=lambda run: check())):
        assert [(await trial.attempt()).outcome, (await trial.check()).outcome] == ["ambiguous", "unknown"]


@pytest.mark.parametrize(
    ("once", "idempotent", "outcome", "calls"),
    [
        (None, False, "ambiguous", 1),
        (False, False, "transient", 2),
        (None, True, "transient", 2),
        (True, True, "ambiguous", 1),
    ],
)
async def test_a_step_that_is_cut_short_runs_again_only_if_declared_safe(once, idempotent, outcome, calls):
    effects = []

    async def flaky(run):
        await run.step("a", lambda: effects.append(1) or 1 / 0, once=once)

    trial = trial_of(flaky, idempotent=idempotent)
    assert [(await trial.attempt()).outcome for _ in range(2)] == [outcome] * 2
    assert len(effects) == calls


async def test_a_step_name_that_is_used_twice_is_an_error_not_a_skipped_step():
    async def looping(run):
        for _ in range(2):
            await run.step("charge", lambda: 1)

    assert await trial_of(looping).attempt() == Report("permanent", error="the step name charge is used twice")


def test_two_handlers_cannot_share_a_name():
    with pytest.raises(ValueError, match=r"already defined by examples\.standing_order"):
        handler("standing-order")(lambda run: None)


async def test_a_trial_can_be_given_a_cycle():
    @handler("invoice-month")
    async def invoice_month(run):
        return [run.local_date.month, run.timezone, run.previous_nominal_at]

    trial = Trial(invoice_month, local_date=date(2027, 1, 1), timezone="Europe/Berlin")
    assert (await trial.attempt()).result == [1, "Europe/Berlin", None]
