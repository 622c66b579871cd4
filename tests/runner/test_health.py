"""A job's health on two runners, judged by a shop that deduplicates nothing."""

import threading
import time
from collections import Counter

import httpx
import pytest

from tests.batch.uploads import upload
from tests.support.processes import Cluster
from tests.support.runs import at_rest, put_in_place, start
from tests.support.shop import answer, charge, reset, tell_the_truth
from tests.support.waiting import wait_for

CONCURRENCY = 8


@pytest.fixture(scope="module")
def duely(postgres, kafka, tmp_path_factory):
    services = ("gateway", "runner", "batch", "notifier")
    cluster = Cluster(tmp_path_factory.mktemp("health"), postgres.new_database(), kafka, services)
    cluster.replica("runner")
    with cluster:
        yield cluster


def health(api):
    return api.read("/v1/jobs/checkout")["health"]


def counts(api):
    return api.read("/v1/runs/stats")["counts"]


def down(api, shop, failure, orders=100, **job):
    shop.script = [failure]
    shop.job(api, concurrency=CONCURRENCY, **job)
    path = upload(api, list(range(orders)), "checkout")
    wait_for(lambda: health(api)["state"] == "down")
    return path


@pytest.mark.parametrize(
    ("failure", "lost"),
    [
        (answer(502), "needs_review"),
        pytest.param(reset, "needs_review", marks=pytest.mark.long),
        (answer(401), "failed"),
    ],
)
def test_an_outage_holds_the_orders_and_they_run_by_themselves_after_it(duely, api, shop, receiver, failure, lost):
    api.create("/v1/subscriptions", events=["job.*"], webhook={"url": receiver.url("/events")})
    path = down(api, shop, failure)
    before = len(shop.calls)
    assert before <= 2 * CONCURRENCY
    assert api.read(path)["waiting_for"].startswith("Its job is down: ")
    assert api.items("/v1/runs", state="scheduled")[0]["waiting_for"].startswith("Its job is down: ")
    assert "duely_jobs_down 1.0" in httpx.get(f"{duely['runner'].url}/metrics", trust_env=False).text
    wait_for(lambda: "probe" in health(api)["reason"])

    shop.script = [charge]
    batch = api.until(path, "done")
    assert batch["counts"]["succeeded"] == len(set(shop.ledger)) == len(shop.ledger) == 100 - batch["counts"][lost]
    assert (health(api), batch["waiting_for"]) == ({"state": "ok", "since": None, "reason": None}, None)
    # A probe that is refused has had no effect, and runs again. One in doubt is never called twice.
    assert len(shop.calls) - 100 in ((0,) if lost == "needs_review" else range(1, 5))
    assert batch["counts"][lost] <= 2 * CONCURRENCY + 4
    wait_for(lambda: len(receiver.calls_to("/events")) == 2)
    assert [call.json["type"] for call in receiver.calls_to("/events")] == ["job.down", "job.up"]


@pytest.mark.parametrize(("method", "path", "body"), [("POST", "/resume", None), ("PATCH", "", {"timeout": 20})])
def test_a_resume_or_an_edit_probes_at_once(duely, api, shop, method, path, body):
    down(api, shop, answer(502), orders=20)
    wait_for(lambda: not counts(api)["started"])
    duely.query(f"""
        UPDATE runner.jobs
        SET wait_until = '2090-01-01', health = health::jsonb || '{{"wait_until": "2090-01-01T00:00:00Z"}}'
        WHERE partner_id = '{api.id}'""")
    shop.script = [charge]
    api.call(method, f"/v1/jobs/checkout{path}", body)
    wait_for(lambda: health(api)["state"] == "ok")


@pytest.mark.long
def test_while_it_is_down_a_probe_asks_the_check_and_every_order_is_paid_once_in_the_end(api, shop):
    path = down(api, shop, answer(503), orders=30, check=True, timeout=2)
    wait_for(lambda: shop.asked)
    assert health(api)["state"] == "down"
    shop.script = [charge]
    assert api.until(path, "done")["counts"]["succeeded"] == len(set(shop.ledger)) == len(shop.ledger) == 30


@pytest.mark.long
def test_a_check_that_fails_as_a_probe_is_not_counted(api, shop):
    shop.checks = [answer(502)]
    path = down(api, shop, answer(502), orders=30, check=True, timeout=2, max_attempts=1)
    wait_for(lambda: shop.asked)
    shop.script, shop.checks = [charge], [tell_the_truth]
    assert api.until(path, "done")["counts"]["needs_review"] == 0


def test_probes_look_past_bad_orders_that_stand_together(api, shop):
    shop.script = [lambda shop, call: (answer(500) if call.json["payload"] < 40 else charge)(shop, call)]
    shop.job(api, concurrency=2)
    upload(api, list(range(60)), "checkout")
    wait_for(lambda: shop.ledger)
    assert [call.json["payload"] for call in shop.calls].index(59) == 5
    api.call("POST", "/v1/jobs/checkout/pause")


def test_runs_that_expire_while_it_is_down_do_not_hold_up_the_probe(duely, api, shop):
    shop.script = [answer(502)]
    job = shop.job(api, concurrency=1, expires_after="PT1H")
    for _ in range(4):
        at_rest(api, start(api))
    assert health(api)["state"] == "down"
    shop.script = [charge]
    duely.query(
        put_in_place(f"""
        INSERT INTO runner.live_runs (id, partner_id, job_id, payload, priority, due_at, ready_at)
        SELECT gen_random_uuid(), '{api.id}', '{job["id"]}', 'null', 0, due, due
        FROM generate_series(1, 300), (SELECT now() - interval '2 hours') AS long_ago (due)""")
    )
    assert at_rest(api, start(api))["state"] == "done"
    ends = f"SELECT count(DISTINCT finished_at) FROM runner.runs WHERE job_id = '{job['id']}' AND state = 'skipped'"
    assert (counts(api)["skipped"], duely.query(ends) < 10) == (300, True)


def test_old_failures_do_not_make_a_job_start_with_one_call(duely, api, shop):
    together = threading.Barrier(5, timeout=10)
    shop.script = [lambda shop, call: (together.wait(), charge(shop, call))]
    job = shop.job(api, concurrency=10)
    duely.query(f"""
        UPDATE runner.jobs SET health = '{{"failures": {{"2020-01-01T00:00:00Z": 9}}}}', most_calls = 1
        WHERE id = '{job["id"]}'""")
    assert api.until(upload(api, list(range(5)), "checkout"), "done")["counts"]["succeeded"] == 5


def test_without_its_breaker_a_job_calls_whatever_happens(api, shop):
    path = down(api, shop, answer(502))
    assert api.call("PATCH", "/v1/jobs/checkout", {"breaker": False})["health"]["state"] == "ok"
    assert (api.until(path, "done")["counts"]["needs_review"], health(api)["state"]) == (100, "ok")


def test_a_shop_with_a_rate_limit_slows_the_job_and_no_run_spends_its_attempts(api, shop):
    used, lock = Counter(), threading.Lock()

    def limited(shop, call):
        with lock:
            used[second := int(time.monotonic())] += 1
            allowed = used[second] <= 20
        (charge if allowed else answer(429))(shop, call)

    shop.script = [limited]
    shop.job(api, max_attempts=1, concurrency=30)
    path = upload(api, list(range(150)), "checkout")
    wait_for(lambda: health(api)["state"] == "slowed")
    assert api.until(path, "done")["counts"]["succeeded"] == len(set(shop.ledger)) == len(shop.ledger) == 150
    assert len(shop.calls) < 1.5 * 150


def test_declines_and_bad_orders_stop_nothing(api, shop):
    shop.script = [lambda shop, call: answer(500 if call.json["payload"] % 10 == 0 else 402)(shop, call)]
    shop.job(api, concurrency=CONCURRENCY)
    assert api.until(upload(api, list(range(200)), "checkout"), "done")["counts"]["needs_review"] == 20
    assert api.read("/v1/jobs/checkout")["health"]["state"] == "ok"


def test_a_run_and_its_batch_say_what_they_wait_for_and_a_retry_can_be_brought_forward(api, shop):
    shop.script = [answer(408), charge]
    shop.job(api, retry={"initial_delay": "PT1H", "max_delay": "PT2H"})
    api.call("POST", "/v1/jobs/checkout/pause")
    one, batch = start(api), upload(api, [1], "checkout")
    assert api.read(one)["waiting_for"] == api.until(batch, "processing")["waiting_for"] == "Its job is paused."
    api.call("POST", "/v1/jobs/checkout/resume")
    assert api.until(one, "retrying")["waiting_for"].startswith("Its next attempt is due at ")
    wait_for(lambda: (api.read(batch)["waiting_for"] or "").startswith("Record 1 is next. Its next attempt is due"))

    api.call("POST", f"{one}/retry")
    assert (at_rest(api, one)["waiting_for"], api.read(batch)["state"]) == (None, "processing")
    api.call("POST", "/v1/jobs/checkout/resume", {"retry_now": True})
    assert api.until(batch, "done")["counts"]["succeeded"] == 1
