"""Tries after a decline, judged by a shop that deduplicates nothing."""

from datetime import datetime, timedelta

import pytest

from tests.runner.test_waits import WEEK, accept, report
from tests.support.runs import a_claim_has_passed, at_rest, hurried, start
from tests.support.shop import answer, charge, charge_then
from tests.support.waiting import wait_for

SOON, LATER = {"retry_after": [0, 0]}, {"retry_after": ["P3D", "P5D"]}
decline = answer(402, {"why": "no funds"})


def keys(shop):
    assert [call.headers["webhook-id"] for call in shop.calls] == [
        call.headers["Idempotency-Key"] for call in shop.calls
    ]
    return [(call.headers["Idempotency-Key"][36:], call.json["try"]) for call in shop.calls]


def declined(api, shop, *then, **job):
    shop.script = [decline, *then]
    shop.job(api, **{"declines": LATER, **job})
    path = start(api, payload={"card": 1})
    api.until(path, "retrying")
    return path


@pytest.mark.parametrize(
    ("script", "state", "sent"),
    [
        ([decline, charge], "done", [("", 1), (".2", 2)]),
        ([answer(408), decline, answer(408), charge], "done", [("", 1), ("", 1), (".2", 2), (".2", 2)]),
        ([decline], "failed", [("", 1), (".2", 2), (".3", 3)]),
        ([decline, answer(402, {"final": True})], "failed", [("", 1), (".2", 2)]),
        ([answer(400)], "failed", [("", 1)]),
        ([decline, answer(500)], "needs_review", [("", 1), (".2", 2)]),
    ],
)
def test_only_a_decline_brings_a_new_key(api, shop, script, state, sent):
    shop.script = script
    shop.job(api, declines=SOON, max_attempts=2)
    run = at_rest(api, start(api))
    assert (run["state"], keys(shop), len(shop.ledger)) == (state, sent, state == "done")
    assert [attempt["try"] for attempt in run["attempts"]] == [number for _, number in sent]


def test_each_decline_has_an_event_that_says_when_the_next_try_is(api, shop, receiver):
    api.create("/v1/subscriptions", events=["run.declined", "run.failed"], webhook={"url": receiver.url("/events")})
    shop.script = [decline]
    shop.job(api, declines=SOON)
    start(api)
    wait_for(lambda: len(receiver.calls_to("/events")) == 4)
    events = [call.json for call in receiver.calls_to("/events")]
    assert [(event["type"], event["data"]["try"], "until" in event["data"]) for event in events] == [
        ("run.declined", 1, True), ("run.declined", 2, True), ("run.declined", 3, False), ("run.failed", 3, False),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("check", "charged", "state", "tries"), [(False, True, "needs_review", 1), (True, False, "done", 2)]
)
def test_a_decline_after_a_doubt_is_not_definite_until_the_check_agrees(duely, api, shop, check, charged, state, tries):
    shop.script = [charge_then(answer(500)) if charged else answer(500), decline, charge]
    shop.job(api, declines=SOON, idempotent=True, check=check)
    run = hurried(duely, api, start(api))
    assert (run["state"], run["try"], len(shop.ledger), len(shop.asked)) == (state, tries, 1, 2 * check)


def test_a_check_or_a_report_may_decline(api, shop):
    shop.script, shop.checks = [answer(202), answer(202), charge], [answer(200, {"outcome": "declined"})]
    shop.job(api, check=True, wait=WEEK, declines=SOON)
    path = start(api)
    api.until(path, "waiting")
    api.call("POST", f"{path}/reconcile")
    wait_for(lambda: (run := api.read(path))["try"] == 2 and run["state"] == "waiting")
    assert report(api, path, "declined", expect=422)["detail"].startswith("try:")
    assert report(api, path, "declined", **{"try": 1})["state"] == "waiting"
    report(api, path, "declined", **{"try": 2})
    assert (at_rest(api, path)["state"], keys(shop)) == ("done", [("", 1), (".2", 2), (".3", 3)])


def test_an_earlier_try_that_was_paid_after_all_stops_the_tries(api, shop):
    path = declined(api, shop, accept, wait=WEEK)
    api.call("POST", f"{path}/retry")
    api.until(path, "waiting")
    assert report(api, path, "applied", **{"try": 1})["state"] == "needs_review"
    api.call("POST", f"{path}/resolve", {"outcome": "applied"})
    assert report(api, path, "applied", **{"try": 2})["state"] == "needs_review"
    assert ("another try" in api.read(path)["error"], len(shop.calls)) == (True, 2)


def test_the_next_try_waits_its_delay_unless_a_person_asks_for_this_run(api, shop):
    path = declined(api, shop, charge)
    api.call("POST", "/v1/jobs/checkout/resume", {"retry_now": True})
    a_claim_has_passed(api)
    run = api.read(path)
    assert datetime.fromisoformat(run["next_at"]) - datetime.fromisoformat(
        run["attempts"][0]["finished_at"]
    ) == timedelta(3)
    assert (run["try"], run["declined"], len(shop.calls)) == (1, True, 1)
    api.call("POST", f"{path}/retry", {"payload": {"card": 2}})
    run = at_rest(api, path)
    assert (run["state"], run["payload"], shop.calls[1].json["payload"], keys(shop)[1]) == (
        "done",
        {"card": 2},
        {"card": 2},
        (".2", 2),
    )


@pytest.mark.parametrize(
    ("stop", "body", "state"),
    [("cancel", None, "cancelled"), ("report", {"outcome": "declined", "final": True}, "failed")],
)
def test_a_cancel_or_a_final_decline_ends_the_tries(api, shop, stop, body, state):
    path = declined(api, shop, charge)
    assert api.call("POST", f"{path}/{stop}", body)["state"] == state
    assert api.call("POST", "/v1/runs/retry", {"job": "checkout"}) == {"count": 0}
    assert (api.read(path)["next_at"], len(shop.calls)) == (None, 1)


def test_a_late_decline_brings_no_try_of_a_run_that_was_cancelled_while_in_doubt(api, shop):
    shop.script = [answer(500)]
    retry = {"initial_delay": "PT1H", "max_delay": "PT1H"}
    shop.job(api, idempotent=True, retry=retry, wait=WEEK, declines=LATER)
    path = start(api)
    api.until(path, "retrying")
    assert api.call("POST", f"{path}/cancel")["state"] == "needs_review"
    assert api.call("POST", f"{path}/report", {"outcome": "declined"})["state"] == "cancelled"


def test_a_job_that_no_longer_has_declines_makes_no_further_try(duely, api, shop):
    path = declined(api, shop, charge)
    api.call("PATCH", "/v1/jobs/checkout", {"declines": None})
    duely.query(f"UPDATE runner.live_runs SET wake_at = now() WHERE id = '{path[-36:]}'")
    assert (at_rest(api, path)["state"], len(shop.calls)) == ("failed", 1)


def test_a_new_payload_is_checked_and_refused_while_anything_is_in_doubt(api, shop):
    shop.script = [answer(500)]
    slow = {"initial_delay": 600, "max_delay": 600}
    shop.job(api, idempotent=True, retry=slow, payload_schema={"type": "object"})
    path = start(api, payload={})
    api.until(path, "retrying")
    assert api.call("POST", f"{path}/retry", {"payload": 5}, expect=422)["detail"].startswith("payload:")
    assert "in doubt" in api.call("POST", f"{path}/retry", {"payload": {"card": 2}}, expect=409)["detail"]
    assert api.read(path)["payload"] == {}


def test_a_late_decline_of_a_deleted_schedules_run_brings_no_try(api, shop):
    shop.script = [answer(202), charge]
    shop.job(api, wait={"timeout": 0.1}, declines=SOON)
    schedule = api.create("/v1/schedules", job="checkout", recurrence={"at": "2020-01-01T00:00:00"})["id"]
    path = "/v1/runs/" + wait_for(lambda: api.items("/v1/runs", state="needs_review"))[0]["id"]
    api.call("DELETE", f"/v1/schedules/{schedule}")
    wait_for(lambda: api.read(path)["cancelling"])
    assert (report(api, path, "declined")["state"], shop.ledger) == ("cancelled", [])


def test_a_job_is_warned_of_tries_that_would_expire(api, shop):
    assert [one["code"] for one in shop.job(api, declines=LATER, expires_after="P7D")["warnings"]] == [
        "expires_before_last_try"
    ]


def test_a_try_that_has_waited_for_its_job_needs_the_schedulers_word_again(duely, api, shop):
    shop.script = [decline, charge]
    shop.job(api, declines=LATER)
    schedule = api.create("/v1/schedules", job="checkout", recurrence={"at": "2020-01-01T00:00:00"})["id"]
    run = wait_for(lambda: api.items("/v1/runs", state="retrying"))[0]["id"]
    api.call("POST", "/v1/jobs/checkout/pause")
    duely.query(f"UPDATE runner.live_runs SET wake_at = now() WHERE id = '{run}'")
    wait_for(lambda: api.read(f"/v1/runs/{run}")["waiting_for"] == "Its job is paused.")
    # A while passes, and the schedule goes with no message to say so.
    duely.query(f"UPDATE runner.live_runs SET wait_ends_at = now() WHERE id = '{run}'")
    duely.query(f"DELETE FROM scheduler.schedules WHERE id = '{schedule}'")
    api.call("POST", "/v1/jobs/checkout/resume")
    assert (at_rest(api, f"/v1/runs/{run}")["state"], shop.ledger) == ("cancelled", [])
