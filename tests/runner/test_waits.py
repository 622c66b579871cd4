"""Runs that wait for a report, judged by a shop that deduplicates nothing."""

from datetime import datetime, timedelta

import pytest

from tests.support.runs import a_claim_has_passed, at_rest, handler_job, hurried, resolve, start
from tests.support.shop import answer, charge, charge_then, tell_the_truth
from tests.support.waiting import wait_for

WEEK = {"timeout": "P7D"}
accept = charge_then(answer(202, {"debit": 17}))


def report(api, path, outcome, expect=200, **fields):
    return api.call("POST", f"{path}/report", {"outcome": outcome, **fields}, expect=expect)


def waiting(api, shop, **job):
    shop.script = [accept]
    shop.job(api, **{"wait": WEEK, **job})
    path = start(api)
    api.until(path, "waiting")
    return path


def time_out(duely, path):
    duely.query(f"UPDATE runner.live_runs SET wake_at = now(), wait_ends_at = now() WHERE id = '{path[-36:]}'")


def test_a_report_after_the_reply_ends_the_wait_and_a_repeat_changes_nothing(api, shop, receiver):
    api.create("/v1/subscriptions", events=["run.*"], webhook={"url": receiver.url("/events")})
    path = waiting(api, shop)
    run = api.read(path)
    assert datetime.fromisoformat(run["next_at"]) - datetime.fromisoformat(
        run["attempts"][0]["finished_at"]
    ) == timedelta(7)
    assert (run["result"], run["deadline"], run["attempts"][0]["outcome"]) == ({"debit": 17}, None, "pending")
    assert "needs a report by" in run["waiting_for"]

    assert report(api, path, "applied", result={"paid": 1}) == {"id": run["id"], "state": "done", "try": 1}
    done = api.read(path)
    report(api, path, "applied", result={"paid": 2})
    assert api.read(path) == done
    assert (done["result"], [one["outcome"] for one in done["reports"]], len(shop.ledger)) == (
        {"paid": 1},
        ["applied"],
        1,
    )
    wait_for(lambda: len(receiver.calls_to("/events")) == 4)
    assert [call.json["type"] for call in receiver.calls][-1] == "run.done"
    assert "run.waiting" in [call.json["type"] for call in receiver.calls]


@pytest.mark.parametrize(
    ("outcome", "status", "state"),
    [
        ("applied", 202, "done"),
        ("applied", 200, "done"),
        ("applied", 500, "done"),
        ("applied", 402, "needs_review"),
        ("applied", 429, "needs_review"),
        ("declined", 202, "failed"),
        ("declined", 500, "failed"),
        ("declined", 200, "needs_review"),
        ("reversed", 202, "reversed"),
    ],
)
def test_a_report_may_come_before_the_reply(api, shop, outcome, status, state):
    def report_first(shop, call):
        assert report(api, f"/v1/runs/{call.json['run_id']}", outcome)["state"] == "started"
        call.reply(status)

    shop.script = [report_first]
    shop.job(api, wait=WEEK, declines={})
    assert (at_rest(api, start(api))["state"], len(shop.calls)) == (state, 1)


@pytest.mark.parametrize("idempotent", [False, True])
@pytest.mark.parametrize(("outcome", "state"), [("applied", "done"), ("declined", "failed")])
def test_silence_needs_review_and_a_late_report_still_settles_it(api, shop, idempotent, outcome, state):
    shop.script = [accept]
    shop.job(api, wait={"timeout": 0.2}, idempotent=idempotent)
    path = start(api)
    run = at_rest(api, path)
    assert (run["state"], run["error"]) == ("needs_review", "no report came before the wait timed out")
    assert (report(api, path, outcome)["state"], len(shop.calls)) == (state, 1)


def test_at_the_timeout_the_check_is_asked_and_pending_goes_on_waiting(api, shop):
    shop.script, shop.checks = [accept], [*[answer(200, {"outcome": "pending"})] * 3, tell_the_truth]
    shop.job(api, check=True, max_attempts=1, wait={"timeout": 0.1})
    run = at_rest(api, start(api))
    assert [check["outcome"] for check in run["checks"]] == ["pending", "pending", "pending", "applied"]
    assert (run["state"], len(shop.ledger)) == ("done", 1)


def test_a_job_without_wait_shows_no_new_state_and_says_that_it_gets_202(api, shop):
    shop.script, shop.checks = [accept], [answer(200, {"outcome": "pending"})]
    assert shop.job(api, check=True, max_attempts=1)["warnings"] == []
    assert at_rest(api, start(api))["state"] == "done"
    [warning] = api.read("/v1/jobs/checkout")["warnings"]
    assert warning["code"] == "gets_202" and '"wait"' in warning["detail"]
    assert api.call("PATCH", "/v1/jobs/checkout", {"wait": WEEK})["warnings"] == []


def test_a_check_that_says_pending_to_a_job_without_wait_cannot_tell(duely, api, shop):
    shop.script, shop.checks = [answer(500)], [answer(200, {"outcome": "pending"})]
    shop.job(api, check=True, max_attempts=1)
    assert hurried(duely, api, start(api))["state"] == "needs_review"


def test_a_waiting_run_holds_no_slot_but_blocks_an_overlapping_one(api, shop):
    shop.script = [accept]
    shop.job(api, wait=WEEK, concurrency=1)
    yearly = {"job": "checkout", "recurrence": {"cron": "0 0 1 1 *"}}
    for overlap, second in (("skip", "skipped"), ("queue", "scheduled")):
        schedule = api.create("/v1/schedules", overlap=overlap, **yearly)["id"]

        def runs(schedule=schedule):
            return api.items("/v1/runs", schedule_id=schedule)

        api.call("POST", f"/v1/schedules/{schedule}/trigger")
        wait_for(lambda: [run["state"] for run in runs()] == ["waiting"])
        api.call("POST", f"/v1/schedules/{schedule}/trigger")
        wait_for(lambda: len(runs()) == 2)
        a_claim_has_passed(api)
        assert [run["state"] for run in runs()] == [second, "waiting"]
    report(api, f"/v1/runs/{runs()[1]['id']}", "applied")
    wait_for(lambda: [run["state"] for run in runs()] == ["waiting", "done"])


def test_a_done_run_can_be_reversed_and_an_overtaken_report_changes_nothing(api, shop):
    shop.job(api)
    path = start(api)
    done = api.until(path, "done")
    assert report(api, path, "reversed", reason="charged back")["state"] == "reversed"
    assert report(api, path, "applied")["state"] == "reversed"
    run = api.read(path)
    assert (run["error"], run["result"]) == ("reversed: charged back", done["result"])
    api.call("POST", f"{path}/retry", expect=409)


@pytest.mark.parametrize(
    ("first", "then", "verdict", "state"),
    [(charge, "declined", "applied", "done"), (answer(400), "applied", "not_applied", "failed")],
)
def test_a_contradiction_is_kept_and_only_a_person_settles_it(api, shop, first, then, verdict, state):
    shop.script = [first]
    shop.job(api, declines={"retry_after": [0]})
    path = start(api)
    at_rest(api, path)
    assert report(api, path, then, reason="says the bank")["state"] == "needs_review"
    assert report(api, path, "applied" if then == "declined" else "declined")["state"] == "needs_review"
    run = api.read(path)
    assert (run["finished_at"], len(run["reports"]), "says the bank" in run["error"]) == (None, 2, True)
    assert resolve(api, path, verdict)["state"] == state
    assert (report(api, path, then, reason="says the bank")["state"], len(shop.calls)) == (state, 1)


def test_a_reversal_that_comes_during_a_dispute_takes_effect_after_it(api, shop):
    shop.job(api, check=True)
    path = start(api)
    at_rest(api, path)
    report(api, path, "declined"), report(api, path, "reversed")
    assert api.call("POST", "/v1/runs/reconcile", {"job": "checkout"}) == {"count": 0}
    assert resolve(api, path, "applied")["state"] == "reversed"


def test_heartbeats_show_progress_and_carry_a_cancel(api, shop):
    path = waiting(api, shop, wait={"timeout": "P1D", "heartbeat": "PT1H"})
    before = api.read(path)["next_at"]
    assert api.call("POST", f"{path}/heartbeat", {"progress": {"rows": 5}}) == {"cancelling": False}
    assert api.call("POST", f"{path}/cancel")["state"] == "waiting"
    assert api.call("POST", f"{path}/heartbeat") == {"cancelling": True}
    run = api.read(path)
    assert (run["progress"], run["next_at"] > before) == ({"rows": 5}, True)
    assert report(api, path, "declined")["state"] == "cancelled"


def test_silence_is_noticed_though_the_job_is_paused_and_a_heartbeat_ends_the_doubt(duely, api, shop):
    path = waiting(api, shop)
    api.call("PATCH", "/v1/jobs/checkout", {"wait": {"heartbeat": 0.2}})
    api.call("POST", "/v1/jobs/checkout/pause")
    api.call("POST", f"{path}/heartbeat")
    assert api.until(path, "needs_review")["error"] == "no heartbeat came for PT0.2S"
    api.call("PATCH", "/v1/jobs/checkout", {"wait": {"heartbeat": "PT1H"}})
    api.call("POST", f"{path}/heartbeat")
    assert api.read(path)["state"] == "waiting"

    time_out(duely, path)
    api.until(path, "needs_review")
    api.call("POST", f"{path}/heartbeat")
    assert (api.read(path)["state"], len(shop.calls)) == ("needs_review", 1)


def test_a_heartbeat_stands_in_for_a_202_that_was_lost(api, shop):
    def beat_then_reset(shop, call):
        api.call("POST", f"/v1/runs/{call.json['run_id']}/heartbeat")
        call.reset()

    shop.script = [beat_then_reset]
    shop.job(api, wait=WEEK, idempotent=True)
    assert (api.until(start(api), "waiting")["attempt"], len(shop.calls)) == (1, 1)


def test_a_bad_report_or_heartbeat_says_why_and_changes_nothing(duely, api, shop):
    path = waiting(api, shop)
    before = api.read(path)
    assert report(api, path, "applied", expect=409, **{"try": 2})["detail"] == "try: the run has not made try 2"
    assert report(api, path, "applied", expect=422, step="x")["detail"].startswith("step:")
    assert report(api, path, "paid", expect=422)["detail"].startswith("outcome:")
    assert "4 KiB" in api.call("POST", f"{path}/heartbeat", {"progress": "x" * 5000}, expect=422)["detail"]
    report(duely.partner(), path, "applied", expect=404)
    assert api.read(path) == before


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"wait": {"timeout": 0}}, "wait.timeout"),
        ({"wait": {"timeout": "PT1M", "heartbeat": "PT2M"}}, "wait"),
        ({"declines": {"statuses": [500]}}, "declines.statuses[0]"),
        ({"declines": {"retry_after": ["P1M"]}}, "declines.retry_after[0]"),
    ],
)
def test_a_bad_wait_or_decline_is_refused(api, fields, place):
    refused = api.call("POST", "/v1/jobs", {"name": "x", "handler": "noop", **fields}, expect=422)
    assert refused["detail"].startswith(f"{place}:")


def test_a_handler_may_ask_to_come_back_in_three_days(duely):
    api = duely.partner(handlers=["*"])
    handler_job(api, "come-back")
    run = api.until(start(api, payload=3 * 86400), "retrying")
    assert datetime.fromisoformat(run["next_at"]) - datetime.fromisoformat(
        run["attempts"][0]["finished_at"]
    ) == timedelta(3)
