"""Python handlers in a running Duely."""

from datetime import datetime, timedelta

import pytest

from tests.support.runs import a_claim_has_passed, at_rest, handler_job, hurried, resolve, start
from tests.support.shop import addresses, answer, charge, charge_then
from tests.support.waiting import wait_for


@pytest.fixture
def api(duely):
    return duely.partner(handlers=["*"])


@pytest.mark.parametrize(
    ("handler", "script", "state", "charges"),
    [
        ("plain", [answer(429), charge], "done", 1),
        ("plain", [answer(402), charge], "failed", 0),
        ("plain", [charge_then(answer(500)), charge], "needs_review", 1),
        ("checked", [charge_then(answer(500)), charge], "done", 1),
        ("checked", [answer(500), charge], "done", 1),
        ("once-checked", [charge_then(answer(500)), charge], "done", 1),
        ("once-checked", [answer(500), answer(429), charge], "done", 1),
        ("once-checked", [answer(429), answer(429), charge_then(answer(500))], "done", 1),
        ("once-checked", [answer(500)], "failed", 0),
        ("charge-and-ship", [charge, answer(402)], "needs_review", 1),
        ("charge-and-ship", [charge, answer(429)], "needs_review", 1),
    ],
)
def test_what_a_handler_says_decides_what_follows(duely, api, shop, handler, script, state, charges):
    shop.script = script
    handler_job(api, handler, timeout=600)
    run = hurried(duely, api, start(api, payload=addresses(shop)))
    assert (run["state"], len(shop.ledger)) == (state, charges), run
    assert run["attempt"] <= 3


def test_a_once_step_is_checked_after_its_deadline_even_in_an_idempotent_job(duely, api, shop):
    shop.script = [answer(500), charge]
    handler_job(api, "once-checked", idempotent=True, timeout=600)
    path = start(api, payload=addresses(shop))
    run = api.until(path, "reconciling")
    began, next_at = (datetime.fromisoformat(run[field]) for field in ("started_at", "next_at"))
    a_claim_has_passed(api)
    assert (next_at - began, shop.asked) == (timedelta(seconds=600), [])
    assert (hurried(duely, api, path)["state"], len(shop.asked)) == ("done", 1)


def test_a_run_cannot_be_resolved_while_what_its_handler_called_may_be_at_work(api, shop):
    shop.script = [answer(500)]
    handler_job(api, "plain", timeout=600)
    path = start(api, payload=addresses(shop))
    at_rest(api, path)
    refused = api.call("POST", f"{path}/resolve", {"outcome": "not_applied", "retry": True}, expect=409)
    assert "may still take effect" in refused["detail"]


def test_resolving_a_step_resumes_the_handler(duely, api, shop):
    shop.script = [charge_then(answer(500)), charge]
    handler_job(api, "charge-and-ship", max_attempts=1, timeout=600)
    path = start(api, payload=addresses(shop))
    assert [(step["name"], step["state"]) for step in hurried(duely, api, path)["steps"]] == [("charge", "started")]
    resolve(api, path, "applied", result="by hand")
    run = at_rest(api, path)
    assert (run["state"], run["result"]) == ("done", ["by hand", {"receipt": run["id"]}])
    assert [call.json["step"] for call in shop.calls] == ["charge", "ship"]


def test_a_step_that_was_not_applied_does_not_fail_a_run_that_has_charged(duely, api, shop):
    shop.script = [charge, answer(500)]
    handler_job(api, "charge-and-ship", timeout=600)
    path = start(api, payload=addresses(shop))
    hurried(duely, api, path)
    run = resolve(api, path, "not_applied")
    assert (run["state"], [step["name"] for step in run["steps"]]) == ("needs_review", ["charge"])
    api.call("POST", f"{path}/resolve", {"outcome": "not_applied"}, expect=409)


def test_a_run_whose_step_has_charged_is_not_resumed_in_other_code(duely, api, shop):
    shop.script = [charge_then(answer(500)), charge]
    handler_job(api, "charge-and-ship", timeout=600)
    path = start(api, payload=addresses(shop))
    hurried(duely, api, path)
    api.call("PATCH", "/v1/jobs/checkout", {"http": {"url": shop.url}})
    resolve(api, path, "applied")
    run = at_rest(api, path)
    assert (run["state"], len(run["steps"]), len(shop.ledger)) == ("needs_review", 1, 1)


def test_resolving_a_step_of_a_cancelled_run_starts_no_other(duely, api, shop):
    def cancel_then_fail(shop, call):
        api.call("POST", f"/v1/runs/{call.json['run_id']}/cancel")
        call.reply(500)

    shop.script = [cancel_then_fail, charge]
    handler_job(api, "charge-and-ship", timeout=600)
    path = start(api, payload=addresses(shop))
    hurried(duely, api, path)
    resolve(api, path, "applied")
    run = at_rest(api, path)
    assert (run["state"], len(shop.calls)) == ("needs_review", 1)
    assert run["error"] == "cancelled; a once step has had its effect"


def test_steps_of_an_earlier_attempt_do_not_excuse_doubt_in_code_without_any(api, shop):
    shop.script = [charge_then(answer(500))]
    handler_job(api, "step-then-wait", max_attempts=1000, timeout=600)
    path = start(api)
    wait_for(lambda: api.read(path)["steps"])
    api.call("PATCH", "/v1/jobs/checkout", {"http": {"url": shop.url}})
    assert (at_rest(api, path)["state"], len(shop.ledger)) == ("needs_review", 1)


def test_an_open_step_is_not_checked_by_calling_other_code(duely, api, shop):
    shop.script, shop.checks = [charge_then(answer(500))], [answer(500)]
    handler_job(api, "once-checked", timeout=600)
    path = start(api, payload=addresses(shop))
    api.until(path, "reconciling")
    api.call("PATCH", "/v1/jobs/checkout", {"handler": "plain"})
    assert (hurried(duely, api, path)["state"], len(shop.ledger)) == ("needs_review", 1)


@pytest.mark.parametrize(
    ("handler", "payload", "state", "error"),
    [
        ("misbehave", "exit", "needs_review", "SystemExit: 1"),
        ("misbehave", "cancel", "needs_review", "CancelledError"),
        ("misbehave", "group", "needs_review", "ExceptionGroup"),
        ("misbehave", "raise", "needs_review", "ValueError: bad\ufffdtext?"),
        ("misbehave", "sleep", "needs_review", "the handler timed out"),
        ("stuck", None, "needs_review", "the handler timed out"),
        ("misbehave", "object", "done", "the result could not be kept: TypeError"),
        ("misbehave", "huge", "done", "the result could not be kept: ValueError: is 300,002 bytes"),
    ],
)
def test_a_handler_that_misbehaves_harms_only_its_run(api, handler, payload, state, error):
    handler_job(api, handler, timeout=0.5 if "timed out" in error else 600)
    # These handlers sleep for a minute, so waiting for their end would be too late.
    run = at_rest(api, start(api, payload=payload), timeout=45)
    assert (run["state"], run["error"][: len(error)]) == (state, error)


def test_a_handler_needs_a_grant_and_loses_it_when_it_is_revoked(duely, shop):
    api = duely.partner(handlers=["plain"])
    refused = api.call("POST", "/v1/jobs", {"name": "x", "handler": "checked"}, expect=422)
    assert (
        refused["detail"] == "handler: checked is not installed, or not granted to you; you may use echo, noop, plain"
    )
    handler_job(api, "plain")
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"handlers": []})
    run = at_rest(api, start(api, payload=addresses(shop)))
    assert (run["state"], shop.calls) == ("failed", [])
