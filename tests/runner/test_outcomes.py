"""What each reply of an HTTP job leads to, judged by the ledger of a shop that does not deduplicate."""

from datetime import datetime

import pytest
from standardwebhooks import Webhook

from tests.support.ports import free_port
from tests.support.runs import SHORT_TIMEOUT, a_claim_has_passed, at_rest, hurried, start
from tests.support.shop import answer, charge, charge_then, deadline_of, hang, reset, tell_the_truth
from tests.support.waiting import wait_for

AMBIGUOUS = {"hangs": hang, "resets": reset, "500": answer(500), "503": answer(503), "303": answer(303, Location="/x")}
each_ambiguity = pytest.mark.parametrize("failure", AMBIGUOUS.values(), ids=AMBIGUOUS)


def timeout_for(failure):
    """Only a timeout ends a call that hangs."""
    return SHORT_TIMEOUT if failure is hang else 600


def test_a_call_is_signed_and_carries_the_run(api, shop):
    job = shop.job(api, http={"url": shop.url, "headers": {"X-Api-Key": "s3cret"}})
    run = at_rest(api, start(api, payload={"basket": 17}))
    (call,) = shop.calls
    body = Webhook(job["signing_secret"]).verify(call.body, dict(call.headers))
    unset = dict.fromkeys(["schedule_id", "external_id", "nominal_at", "batch_id", "index"])
    unset |= dict.fromkeys(["timezone", "local_date", "previous_nominal_at"])
    known = {
        "run_id": run["id"],
        "job": "checkout",
        "attempt": 1,
        "try": 1,
        "labels": {},
        "due_at": run["due_at"],
        "payload": {"basket": 17},
    }
    assert body == {"type": "run", "deadline": body["deadline"], **known, **unset}
    assert (call.headers["Idempotency-Key"], call.headers["X-Api-Key"]) == (run["id"], "s3cret")
    assert (run["state"], run["result"], shop.ledger) == ("done", {"receipt": run["id"]}, [run["id"]])


@each_ambiguity
def test_a_charge_with_no_clear_reply_is_found_by_the_check(duely, api, shop, failure):
    shop.script = [charge_then(failure), charge]
    shop.job(api, check=True, timeout=timeout_for(failure))
    run = hurried(duely, api, start(api))
    assert (run["state"], run["result"], shop.ledger) == ("done", {"receipt": run["id"]}, [run["id"]])
    (call,), (check,) = shop.calls, shop.asked
    assert (check.json["type"], check.headers["Idempotency-Key"]) == ("reconcile", None)
    assert check.headers["webhook-id"] != call.headers["webhook-id"]
    if failure is hang:
        assert check.at >= deadline_of(call)


@each_ambiguity
def test_without_a_check_it_waits_for_a_person(api, shop, failure):
    shop.script = [charge_then(failure), charge]
    # Nothing here has to be answered in time, and a call that a stall kept from being sent is tried again.
    shop.job(api, timeout=1 if failure is hang else 600)
    run = at_rest(api, start(api))
    assert (run["state"], wait_for(lambda: shop.ledger)) == ("needs_review", [run["id"]])


@each_ambiguity
def test_a_failure_before_charging_is_retried_once_the_check_says_so(duely, api, shop, failure):
    shop.script = [failure, charge]
    shop.job(api, check=True, timeout=timeout_for(failure))
    run = hurried(duely, api, start(api))
    assert (run["state"], shop.ledger) == ("done", [run["id"]])
    assert [attempt["outcome"] for attempt in run["attempts"]] == ["ambiguous", "success"]
    assert [check["outcome"] for check in run["checks"]] == ["not_applied"]
    assert {call.headers["Idempotency-Key"] for call in shop.calls} == {run["id"]}


NO_VERDICT = {
    "down": reset,
    "unknown": answer(200, {"outcome": "unknown"}),
    "404": answer(404, {"outcome": "not_applied"}),
    "202": answer(202, {"outcome": "not_applied"}),
    "empty": answer(200),
    "other word": answer(200, {"outcome": "no"}),
    "not UTF-8": answer(200, b'{"outcome": "applied", "result": "\xff"}'),
}


@pytest.mark.parametrize("check", NO_VERDICT.values(), ids=NO_VERDICT)
@pytest.mark.parametrize("idempotent", [False, True])
def test_a_check_with_no_verdict_never_leads_to_a_retry(duely, api, shop, check, idempotent):
    shop.script, shop.checks = [answer(500), charge], [check]
    shop.job(api, check=True, idempotent=idempotent)
    run = hurried(duely, api, start(api))
    assert (run["state"], len(shop.calls), len(shop.asked)) == ("needs_review", 1, 3)


def test_a_check_is_asked_again_until_it_knows(duely, api, shop):
    shop.script, shop.checks = [charge_then(answer(500))], [reset, NO_VERDICT["unknown"], tell_the_truth]
    shop.job(api, check=True)
    run = hurried(duely, api, start(api))
    assert (run["state"], shop.ledger) == ("done", [run["id"]])


@pytest.mark.parametrize("failure", [reset, answer(504)], ids=["resets", "a proxy gives up"])
def test_while_the_shop_may_be_at_work_the_check_waits_for_the_deadline(duely, api, shop, failure):
    shop.script = [failure, charge]
    shop.job(api, check=True, timeout=600)
    path = start(api)
    next_at = datetime.fromisoformat(api.until(path, "reconciling")["next_at"])
    a_claim_has_passed(api)
    assert (next_at.timestamp(), shop.asked) == (deadline_of(shop.calls[0]), [])
    assert (hurried(duely, api, path)["state"], len(shop.asked)) == ("done", 1)


@pytest.mark.parametrize("refusal", [answer(408), answer(425), answer(429), answer(503, Retry_After=0)])
def test_transient_failures_are_retried_within_the_bound(api, shop, refusal):
    shop.script = [refusal]
    shop.job(api)
    run = at_rest(api, start(api))
    assert (run["state"], [call.json["attempt"] for call in shop.calls]) == ("failed", [1, 2, 3])


def test_retry_after_is_honoured(api, shop):
    shop.script = [answer(429, Retry_After=1), charge]
    shop.job(api)
    assert at_rest(api, start(api))["state"] == "done"
    assert shop.calls[1].at >= shop.calls[0].at + 1


def test_a_call_that_was_never_sent_needs_no_check(api, shop):
    shop.job(api, http={"url": f"http://127.0.0.1:{free_port()}/", "reconcile_url": shop.check_url})
    run = at_rest(api, start(api))
    assert (run["state"], run["attempt"], shop.asked) == ("failed", 3, [])


@pytest.mark.parametrize("status", [400, 402, 404, 409, 301, 307, 308])
def test_a_permanent_failure_is_neither_retried_nor_followed(api, shop, receiver, status):
    shop.script = [answer(status, b"card declined", Location=shop.url)]
    shop.job(api, check=True)
    run = at_rest(api, start(api))
    assert (run["state"], run["error"], len(receiver.calls)) == ("failed", f"HTTP {status}: card declined", 1)


@pytest.mark.parametrize(
    ("script", "state"),
    [
        ([answer(500), answer(409), charge], "done"),
        ([answer(500)], "needs_review"),
        ([answer(500), answer(429)], "needs_review"),
        ([answer(500), answer(401)], "needs_review"),
        ([answer(429), answer(429), answer(500)], "needs_review"),
    ],
)
def test_an_idempotent_job_is_retried_in_doubt_but_doubt_never_ends_as_failed(api, shop, script, state):
    shop.script = script
    shop.job(api, idempotent=True)
    run = at_rest(api, start(api))
    assert (run["state"], run["attempt"] > 1) == (state, True)
