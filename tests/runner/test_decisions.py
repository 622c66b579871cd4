"""Resolve, retry, reconcile and cancel."""

import threading

import pytest

from tests.support.runs import at_rest, hurried, resolve, start
from tests.support.shop import answer, charge, charge_then, reset, tell_the_truth
from tests.support.waiting import wait_for


def test_resolving_as_applied_ends_the_run_and_records_who_said_so(duely, api, shop):
    shop.script = [charge_then(answer(500))]
    shop.job(api)
    path = start(api)
    at_rest(api, path)
    run = resolve(api, path, "applied", result={"receipt": 1}, note="seen in the books", by="finance")
    assert (run["state"], run["result"], len(shop.ledger)) == ("done", {"receipt": 1}, 1)
    (key,) = duely.admin.items(f"/v1/admin/partners/{api.id}/keys")
    who = {"key_id": key["id"], "by": "finance", "note": "seen in the books"}
    assert run["decisions"] == [
        {"action": "resolve", "outcome": "applied", "at": run["finished_at"], "key_name": None, **who}
    ]


@pytest.mark.parametrize(("retry", "state", "charges"), [(False, "failed", 0), (True, "done", 1)])
def test_resolving_as_not_applied_fails_or_retries(duely, api, shop, retry, state, charges):
    shop.script = [answer(500), charge]
    shop.job(api, max_attempts=1)
    path = start(api)
    hurried(duely, api, path)
    resolve(api, path, "not_applied", retry=retry)
    assert (at_rest(api, path)["state"], len(shop.ledger)) == (state, charges)


def test_a_verdict_on_an_earlier_attempt_does_not_settle_a_later_one(duely, api, shop):
    shop.script = [answer(500), charge_then(answer(500)), charge]
    shop.job(api)
    path = start(api)
    verdict = {"outcome": "not_applied", "retry": True, "attempt": hurried(duely, api, path)["attempt"]}
    api.call("POST", f"{path}/resolve", verdict)
    in_review = at_rest(api, path)
    assert api.call("POST", f"{path}/resolve", verdict, expect=409)["detail"].startswith(
        "attempt: the run's latest is 2"
    )
    assert api.read(path) == in_review
    run = api.call("POST", f"{path}/resolve", {"outcome": "applied", "attempt": 2})
    assert (run["state"], shop.ledger) == ("done", [run["id"]])


def test_with_no_reply_nothing_is_resolved_or_asked_before_the_deadline(api, shop):
    shop.script = [reset]
    shop.job(api, timeout=600)
    path = start(api)
    deadline = at_rest(api, path)["deadline"]
    refused = api.post(f"{path}/resolve", json={"outcome": "not_applied", "retry": True})
    assert (refused.status_code, int(refused.headers["Retry-After"]) > 500) == (409, True)
    api.call("PATCH", "/v1/jobs/checkout", {"http": {"url": shop.url, "reconcile_url": shop.check_url}})
    assert api.call("POST", f"{path}/reconcile")["next_at"] == deadline


def test_a_retry_has_a_fresh_allowance_and_the_same_key(api, shop):
    shop.script = [answer(429), answer(429), answer(429), charge]
    shop.job(api, max_attempts=2)
    path = start(api)
    assert at_rest(api, path)["state"] == "failed"
    api.call("POST", f"{path}/retry")
    run = at_rest(api, path)
    assert (run["state"], run["attempt"], run["error"]) == ("done", 4, None)
    assert {call.headers["Idempotency-Key"] for call in shop.calls} == {run["id"]}


def test_a_move_that_the_state_does_not_allow_is_a_409(api, shop):
    shop.job(api)
    path = start(api)
    at_rest(api, path)
    for action in ("resolve", "retry", "reconcile", "cancel"):
        body = {"outcome": "applied"} if action == "resolve" else None
        assert api.call("POST", f"{path}/{action}", body, expect=409)["detail"].startswith("state: the run is done")


@pytest.mark.parametrize(
    ("reply", "state"), [(charge, "done"), (answer(429), "cancelled"), (answer(500), "needs_review")]
)
def test_a_run_cancelled_in_flight_keeps_its_outcome_and_gets_no_further_attempt(api, shop, reply, state):
    cancelled = threading.Event()
    shop.script = [lambda shop, call: cancelled.wait(30) and reply(shop, call)]
    shop.job(api, idempotent=True)
    path = start(api)
    wait_for(lambda: shop.calls)
    for _ in range(2):
        assert api.call("POST", f"{path}/cancel")["state"] == "started"
    assert api.call("POST", "/v1/runs/cancel", {"job": "checkout"}) == {"count": 1}
    assert [entry["action"] for entry in api.items("/v1/audit") if entry["action"].startswith("run")] == [
        "run.cancel",
        "run.create",
    ]
    cancelled.set()
    assert (at_rest(api, path)["state"], len(shop.calls)) == (state, 1)


def test_runs_are_retried_reconciled_and_cancelled_by_filter(duely, api, shop):
    def counts(job):
        return {state: count for state, count in api.read("/v1/runs/stats", job=job)["counts"].items() if count}

    shop.script, shop.checks = [answer(400), charge_then(answer(500))], [answer(500), tell_the_truth]
    shop.job(api, check=True, max_attempts=1)
    shop.job(api, name="other")
    paths = [start(api, job) for job in ("checkout", "checkout", "checkout", "other")]
    assert {at_rest(api, path)["state"] for path in paths} == {"failed"}
    assert api.call("POST", "/v1/runs/retry", {"job": "checkout"}) == {"count": 3}
    assert {hurried(duely, api, path)["state"] for path in paths[:3]} == {"needs_review"}
    assert api.call("POST", "/v1/runs/reconcile", state="needs_review") == {"count": 3}
    wait_for(lambda: counts("checkout") == {"done": 3})
    assert len(shop.ledger) == len(set(shop.ledger)) == 3

    api.call("POST", "/v1/jobs/other/pause")
    start(api, "other")
    assert "give a filter" in api.call("POST", "/v1/runs/cancel", {}, expect=422)["detail"]
    assert api.call("POST", "/v1/runs/cancel", {"job": "other", "until": "2000-01-01T00:00:00Z"}) == {"count": 0}
    assert api.call("POST", "/v1/runs/cancel", {"job": "other"}) == {"count": 1}
    assert counts("other") == {"failed": 1, "cancelled": 1}


def test_a_filter_reaches_every_page(api):
    api.create("/v1/jobs", name="held", handler="noop")
    api.call("POST", "/v1/jobs/held/pause")
    batch = api.call("POST", "/v1/batches", list(range(1200)), job="held")
    wait_for(lambda: api.read("/v1/runs/stats")["counts"]["scheduled"] == 1200)
    assert api.call("POST", "/v1/runs/cancel", {"batch_id": batch["id"]}) == {"count": 1200}
    assert api.until(f"/v1/batches/{batch['id']}", "done")["counts"]["failed"] == 1200
