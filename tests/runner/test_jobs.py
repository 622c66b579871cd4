import threading
import time

import pytest
from standardwebhooks import Webhook

from tests.support.runs import a_claim_has_passed, at_rest, hurried, start
from tests.support.shop import answer, charge_then
from tests.support.waiting import wait_for

URL = "http://127.0.0.1:1/checkout"


def test_a_job_has_the_defaults_and_hides_its_secrets(api):
    created = api.create("/v1/jobs", name="checkout", http={"url": URL, "headers": {"Authorization": "s3cret"}})
    assert created.pop("signing_secret").startswith("whsec_")
    assert created == api.read("/v1/jobs/checkout") == api.read(f"/v1/jobs/{created['id']}")
    assert created == {
        **created,
        "http": {**created["http"], "url": URL, "headers": {"Authorization": "(hidden)"}, "reconcile_url": None},
        "retry": {"max_attempts": 20, "initial_delay": "PT1S", "max_delay": "PT1H"},
        "idempotent": False,
        "timeout": "PT30S",
        "concurrency": 50,
        "records_per_call": 1,
    }
    api.call("POST", "/v1/jobs", {"name": "checkout", "handler": "noop"}, expect=409)


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({}, "body: give exactly one of http.url and handler"),
        ({"http": {"url": "shop.example"}}, "http.url: must be an http:// or https:// URL"),
        ({"http": {"url": URL, "reconcile_url": f"{URL}#check"}}, "http.reconcile_url: must differ from url"),
        ({"http": {"url": URL, "headers": {"X": "a\r\nb: c"}}}, "http.headers: the value of X must be printable"),
        ({"http": {"url": URL, "headers": {"idempotency-key": "1"}}}, "http.headers: 'idempotency-key' is not a"),
        ({"handler": "noop", "timeout": "P1M"}, "timeout: months and years have no fixed length"),
        ({"handler": "noop", "timeout": "PT2H"}, "timeout: must be between PT0.1S and PT1H"),
        ({"handler": "noop", "retry": {"max_attempts": 0}}, "retry.max_attempts: Input should be greater"),
        ({"handler": "noop", "idempotent": "no"}, "idempotent: Input should be a valid boolean"),
    ],
)
def test_a_bad_job_is_refused_with_the_field_and_the_cause(api, fields, detail):
    assert api.call("POST", "/v1/jobs", {"name": "x", **fields}, expect=422)["detail"].startswith(detail)


def test_a_jobs_name_finds_nothing_for_another_partner(duely, api):
    api.create("/v1/jobs", name="checkout", handler="noop")
    duely.partner().call("GET", "/v1/jobs/checkout", expect=404)


def test_an_edit_replaces_only_the_fields_given_and_keeps_hidden_headers(api, shop):
    job = shop.job(api, http={"url": shop.url, "headers": {"X-Key": "s3cret"}}, concurrency=7)
    edited = api.call("PATCH", "/v1/jobs/checkout", {"name": "pay", "http": job["http"], "retry": {"max_attempts": 2}})
    assert (edited["concurrency"], edited["retry"]["initial_delay"]) == (7, "PT1S")
    at_rest(api, start(api, "pay"))
    assert shop.calls[0].headers["X-Key"] == "s3cret"
    assert api.call("PATCH", "/v1/jobs/pay", {"timeout": None}, expect=422)["detail"].startswith("timeout: ")


def test_an_attempt_is_settled_under_the_settings_that_it_started_with(api, shop):
    edited = threading.Event()
    shop.script = [charge_then(lambda shop, call: edited.wait(30) and call.reply(500))]
    shop.job(api)
    path = start(api)
    wait_for(lambda: shop.calls)
    api.call("PATCH", "/v1/jobs/checkout", {"idempotent": True})
    edited.set()
    assert (at_rest(api, path)["state"], len(shop.ledger)) == ("needs_review", 1)


def test_a_run_in_doubt_is_not_retried_once_its_job_is_no_longer_idempotent(api, shop):
    shop.script = [lambda shop, call: api.call("POST", "/v1/jobs/checkout/pause") and call.reply(500)]
    shop.job(api, idempotent=True)
    path = start(api)
    api.until(path, "retrying")
    api.call("PATCH", "/v1/jobs/checkout", {"idempotent": False})
    api.call("POST", "/v1/jobs/checkout/resume")
    assert (at_rest(api, path)["state"], len(shop.calls)) == ("needs_review", 1)


def test_a_check_that_has_moved_with_its_endpoint_is_not_asked_about_the_old_call(duely, api, shop, receiver):
    other = {
        "url": receiver.url("/other"),
        "reconcile_url": receiver.url("/other-check", lambda call: call.reply(200, {"outcome": "not_applied"})),
    }
    shop.script = [lambda shop, call: api.call("PATCH", "/v1/jobs/checkout", {"http": other}) and call.reply(500)]
    shop.job(api, check=True)
    path = start(api)
    assert (hurried(duely, api, path)["state"], len(receiver.calls)) == ("needs_review", 1)
    api.call("POST", f"{path}/reconcile", expect=409)


def test_a_pause_holds_runs_without_spending_attempts(api, shop):
    shop.job(api)
    assert api.call("POST", "/v1/jobs/checkout/pause")["paused"]
    path = start(api)
    a_claim_has_passed(api)
    assert (api.read(path)["attempt"], shop.calls) == (0, [])
    api.call("POST", "/v1/jobs/checkout/resume")
    assert at_rest(api, path)["state"] == "done"


def test_a_suspension_holds_a_partners_runs(duely, api, shop):
    shop.job(api)
    api.call("POST", "/v1/jobs/checkout/pause")
    path = start(api)
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"suspended": True})
    duely.query(f"UPDATE runner.jobs SET paused = false WHERE partner_id = '{api.id}'")
    a_claim_has_passed(duely.partner())
    assert shop.calls == []
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"suspended": False})
    assert at_rest(api, path)["state"] == "done"


def test_no_attempt_starts_after_expiry(api, shop):
    shop.job(api, expires_after=0.2)
    api.call("POST", "/v1/jobs/checkout/pause")
    late, created = start(api), time.time()
    wait_for(lambda: time.time() > created + 0.2)
    api.call("POST", "/v1/jobs/checkout/resume")
    assert (at_rest(api, late)["state"], shop.calls) == ("skipped", [])

    shop.script = [answer(429, Retry_After=120)]
    shop.job(api, name="soon", expires_after=60)
    run = at_rest(api, start(api, "soon"))
    assert (run["state"], run["error"]) == ("failed", "HTTP 429; expired")


def test_after_a_delete_waiting_runs_are_cancelled(api, shop):
    shop.script = [answer(429, Retry_After=3600)]
    job = shop.job(api)
    waiting = start(api)
    api.until(waiting, "retrying")
    api.call("DELETE", "/v1/jobs/checkout", expect=204)
    assert api.read(waiting)["state"] == "cancelled"
    api.call("GET", "/v1/jobs/checkout", expect=404)
    assert shop.job(api)["id"] != job["id"]


def test_after_a_rotation_both_secrets_verify(api, shop):
    secrets = [shop.job(api)["signing_secret"], api.call("POST", "/v1/jobs/checkout/rotate-secret")["signing_secret"]]
    run = at_rest(api, start(api))
    (call,) = shop.calls
    assert secrets[0] != secrets[1]
    assert [Webhook(secret).verify(call.body, dict(call.headers))["run_id"] for secret in secrets] == [run["id"]] * 2
