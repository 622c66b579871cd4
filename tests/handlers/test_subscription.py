"""The subscription example, against a shop that does everything it is asked and deduplicates nothing."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from duely.exact_json import decode
from duely.testing import Trial
from examples import subscription as example

DUE = datetime(2031, 3, 1, 9, tzinfo=UTC)
PAYLOAD = {"customer": "c_17", "box": "coffee", "amount": "19.90"}
# The settings that the example tells its reader to use.
JOB = decode(example.__doc__[example.__doc__.index("{") : example.__doc__.index("A payload")])


class Provider:
    """Each charge gets the next of `answers`: `paid`, `pending`, or the reason for a decline."""

    def __init__(self, receiver):
        self.answers, self.rows, self.log = [], defaultdict(list), []
        self.before_reply = lambda: None
        for kind in ("reservations", "releases", "charges", "parcels"):
            receiver.url(f"/{kind}", partial(self._create, kind))
            receiver.url(f"/{kind}/search", lambda call, kind=kind: call.reply(200, self.rows[kind]))

    def _create(self, kind, call):
        row = {**call.json, "id": len(self.rows[kind]), "key": call.headers["Idempotency-Key"], "released": False}
        self.rows[kind].append(row)
        self.log.append(kind)
        if kind == "releases":
            self.rows["reservations"][row["reservation"]]["released"] = True
        if kind == "charges":
            answer = self.answers.pop(0)
            row |= {"status": answer if answer in ("paid", "pending") else "declined", "reason": answer}
            self.before_reply()
        call.reply({"declined": 402, "pending": 202}.get(row.get("status"), 200), row)

    @property
    def keys(self):
        return [charge["key"] for charge in self.rows["charges"]]


@pytest.fixture
def provider(receiver, monkeypatch):
    monkeypatch.setenv("SHOP_URL", receiver.url(""))
    return Provider(receiver)


@pytest.fixture
def trial():
    return Trial(JOB["handler"], PAYLOAD, wait=JOB["wait"], declines=JOB["declines"], due_at=DUE)


async def test_a_declined_card_is_charged_three_days_later_under_a_new_key(provider, trial):
    provider.answers = ["no_funds", "paid"]
    assert (await trial.run(), trial.error, trial.next_at) == ("retrying", "no_funds", DUE + timedelta(days=3))
    assert await trial.advance("P2DT23H") == "retrying"
    assert await trial.advance("PT1H") == "done"
    assert provider.log == ["reservations", "charges", "charges", "parcels"]
    assert provider.keys == [trial.id, f"{trial.id}.2"] == [trial.id, trial.idempotency_key]
    assert trial.result["charge"]["deadline"] == "2031-03-04T09:00:30+00:00"
    assert trial.events == [f"run.{one}" for one in ("scheduled", "started", "declined", "retrying", "started", "done")]


@pytest.mark.parametrize("answers", [["no_funds"] * 3, ["card_stolen"], ["no_funds", "account_closed"]])
async def test_the_box_is_released_after_the_last_or_a_final_decline(provider, trial, answers):
    provider.answers = list(answers)
    assert await trial.advance("P60D") == "failed"
    assert provider.log == ["reservations", *["charges"] * len(answers), "releases"]
    assert len(set(provider.keys)) == trial.try_number == trial.events.count("run.declined") == len(answers)


async def test_a_cancel_between_tries_releases_the_box_and_charges_no_more(provider, trial):
    provider.answers = ["no_funds"]
    await trial.run()
    trial.cancel()
    assert await trial.advance("P60D") == "cancelled"
    assert provider.log == ["reservations", "charges", "releases"]


async def test_a_new_card_after_the_run_failed_gets_a_box_that_is_reserved(provider, trial):
    provider.answers = ["card_stolen", "paid"]
    assert await trial.run() == "failed"
    trial.retry(payload={**PAYLOAD, "customer": "c_18"})
    assert await trial.run(crash_before="reserve") == "done"
    assert provider.log == ["reservations", "charges", "releases", "reservations", "charges", "parcels"]
    assert (trial.result["parcel"]["reservation"], trial.result["charge"]["customer"]) == (1, "c_18")


async def test_a_debit_is_delivered_only_after_its_report_and_can_be_returned(provider, trial):
    provider.answers = ["pending"]
    assert (await trial.run(), await trial.advance("P3D")) == ("waiting", "waiting")
    assert provider.log == ["reservations", "charges"]
    for _ in range(2):
        trial.report("applied", step="charge", result="pay_1")
        assert (await trial.run(), trial.result["charge"]) == ("done", "pay_1")
    await trial.advance("P40D")
    assert (trial.report("reversed", reason="MD06"), trial.error) == ("reversed", "reversed: MD06")
    assert provider.log == ["reservations", "charges", "parcels"]


async def test_a_report_that_overtakes_the_reply_is_not_lost(provider, trial):
    provider.answers = ["pending"]
    provider.before_reply = lambda: trial.report("applied", step="charge")
    assert (await trial.run(), provider.log) == ("done", ["reservations", "charges", "parcels"])


@pytest.mark.parametrize(
    ("status", "state", "then"),
    [("paid", "done", ["parcels"]), ("pending", "waiting", []), ("declined", "retrying", [])],
)
async def test_the_provider_is_asked_when_no_report_comes(provider, trial, status, state, then):
    provider.answers = ["pending"]
    await trial.run()
    provider.rows["charges"][0]["status"] = status
    assert (await trial.advance("P6D"), await trial.advance("P2D")) == ("waiting", state)
    assert provider.log == ["reservations", "charges", *then]


async def test_money_from_a_try_that_was_declined_needs_review(provider, trial):
    provider.answers = ["pending", "pending"]
    await trial.run()
    trial.report("declined", step="charge", reason="AM04")
    assert (await trial.advance("P4D"), trial.try_number) == ("waiting", 2)
    assert trial.report("applied", step="charge", try_number=1) == "needs_review"
    assert await trial.advance("P60D") == "needs_review"
    assert provider.log == ["reservations", "charges", "charges"]


@pytest.mark.parametrize("when", ["crash_before", "crash_after"])
@pytest.mark.parametrize("step", ["reserve", "charge", "deliver"])
async def test_a_crash_at_any_step_repeats_nothing(provider, trial, step, when):
    provider.answers = ["paid"]
    assert await trial.run(**{when: step}) == "done"
    assert (provider.log, provider.keys) == (["reservations", "charges", "parcels"], [trial.id])


async def test_a_decline_whose_reply_was_lost_is_found_by_the_check(provider, trial):
    def hang_up_on_the_first():
        if len(provider.keys) == 1:
            raise ConnectionResetError

    provider.answers, provider.before_reply = ["no_funds", "paid"], hang_up_on_the_first
    assert (await trial.run(), trial.error, "run.reconciling" in trial.events) == ("retrying", "no_funds", True)
    assert (await trial.advance("P3D"), provider.keys) == ("done", [trial.id, f"{trial.id}.2"])
