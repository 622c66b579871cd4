"""A handler's steps that wait, are declined and are undone, in a running Duely."""

from collections import defaultdict

import pytest

from tests.runner.test_waits import WEEK, report
from tests.support.runs import at_rest, handler_job, hurried, resolve, start
from tests.support.shop import addresses
from tests.support.waiting import wait_for

PREPARED, UNDONE = ["reserve", "label"], ["undo label", "undo reserve"]


@pytest.fixture
def api(duely):
    return duely.partner(handlers=["*"])


def order(api, shop, statuses, **job):
    """Each step of the handler `order` gets its statuses in turn, and then 200."""
    left = defaultdict(list, statuses)

    def reply(shop, call):
        own = left[call.json["step"]]
        call.reply(own.pop(0) if own else 200, {"did": call.json["step"]})

    shop.script = [reply]
    handler_job(api, "order", **{"timeout": 600, "wait": WEEK, **job})
    return start(api, payload={**addresses(shop), "price": 1})


def steps(shop):
    return [call.json["step"] for call in shop.calls]


def test_a_report_gives_a_pending_step_its_verdict_and_the_handler_goes_on(api, shop):
    path = order(api, shop, {"charge": [202], "ship": [202]})
    api.until(path, "waiting")
    report(api, path, "applied", result="paid")
    wait_for(lambda: "ship" in steps(shop))
    api.until(path, "waiting")
    assert report(api, path, "applied", result="paid")["state"] == "waiting"
    report(api, path, "applied", step="ship", result="sent")
    run = at_rest(api, path)
    assert (run["state"], run["result"], steps(shop)) == ("done", [1, "paid", "sent"], [*PREPARED, "charge", "ship"])


def test_stock_stays_reserved_between_tries_and_is_released_after_the_last(api, shop):
    path = order(api, shop, {"charge": [402, 202]}, declines={"retry_after": [0]})
    api.until(path, "waiting")
    report(api, path, "declined", **{"try": 2})
    run = at_rest(api, path)
    assert (run["state"], steps(shop)) == ("failed", [*PREPARED, "charge", "charge", *UNDONE])
    assert [step["state"] for step in run["steps"]] == ["undone"] * 3


def test_a_retry_runs_the_undone_steps_again_under_a_new_key(api, shop):
    path = order(api, shop, {"charge": [400]})
    at_rest(api, path)
    api.call("POST", f"{path}/retry")
    assert (at_rest(api, path)["state"], steps(shop)[5:]) == ("done", [*PREPARED, "charge", "ship"])
    assert {call.json["key"][36:] for call in shop.calls[5:]} == {".2"}


def test_a_new_payload_is_priced_again_but_reserves_nothing_twice(api, shop):
    path = order(api, shop, {"charge": [402]}, declines={"retry_after": ["P3D"]})
    api.until(path, "retrying")
    api.call("POST", f"{path}/retry", {"payload": {**addresses(shop), "price": 2}})
    assert (at_rest(api, path)["result"][0], steps(shop)) == (2, [*PREPARED, "charge", "charge", "ship"])


def test_nothing_is_undone_while_a_later_step_is_in_doubt(duely, api, shop):
    path = order(api, shop, {"charge": [500]})
    assert (hurried(duely, api, path)["state"], steps(shop)) == ("needs_review", [*PREPARED, "charge"])
    resolve(api, path, "not_applied")
    assert (at_rest(api, path)["state"], steps(shop)[3:]) == ("failed", UNDONE)


def test_a_cancel_between_tries_undoes_the_steps(api, shop):
    path = order(api, shop, {"charge": [402]}, declines={"retry_after": ["P3D"]})
    api.until(path, "retrying")
    api.call("POST", f"{path}/cancel")
    assert (at_rest(api, path)["state"], steps(shop)[3:]) == ("cancelled", UNDONE)


def test_a_cancel_that_is_repeated_while_the_steps_are_undone_is_recorded_once(api, shop):
    path = order(api, shop, {"charge": [402]}, declines={"retry_after": ["P3D"]})
    api.until(path, "retrying")
    api.call("POST", "/v1/jobs/checkout/pause")
    assert [api.call("POST", f"{path}/cancel")["state"] for _ in range(2)] == ["reconciling"] * 2
    assert [entry["action"] for entry in api.read("/v1/audit", subject=path[-36:])["items"]].count("run.cancel") == 1


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize(
    ("verdict", "undos"),
    [({"outcome": "applied"}, UNDONE), ({"outcome": "not_applied", "retry": True}, ["undo label", *UNDONE])],
)
def test_an_undo_that_cannot_finish_needs_review(duely, api, shop, status, verdict, undos):
    path = order(api, shop, {"charge": [400], "undo label": [status]})
    run = hurried(duely, api, path)
    assert (run["state"], run["waiting_for"]) == (
        "needs_review",
        "A person has to say whether step label has been undone.",
    )
    api.call("POST", f"{path}/resolve", {"outcome": "not_applied"}, expect=409)
    resolve(api, path, **verdict)
    assert (at_rest(api, path)["state"], steps(shop)[3:]) == ("failed", undos)


def test_a_step_that_says_nothing_of_once_is_not_repeated_when_it_is_cut_short(duely, api, shop):
    path = order(api, shop, {"reserve": [500]})
    assert (hurried(duely, api, path)["state"], steps(shop)) == ("needs_review", ["reserve"])


def test_a_declined_step_that_was_paid_after_all_is_not_charged_again(api, shop):
    path = order(api, shop, {"charge": [402]}, declines={"retry_after": ["P3D"]})
    api.until(path, "retrying")
    assert report(api, path, "applied")["state"] == "needs_review"
    resolve(api, path, "applied", result="paid")
    assert (at_rest(api, path)["result"][1], steps(shop)) == ("paid", [*PREPARED, "charge", "ship"])
