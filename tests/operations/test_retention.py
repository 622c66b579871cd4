"""Ended work goes, what is unfinished or in review stays, and nothing old can run again."""

import os
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from tests.support.messages import send_activation
from tests.support.processes import Up
from tests.support.receiver import Receiver
from tests.support.runs import at_rest, start
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

LETTERS = "/v1/admin/runner/dead-letters"


def partner_of(duely, receiver):
    """A new partner, whose job `pay` is answered with the status in its payload."""
    url = receiver.url("/pay", lambda call: call.reply(call.json["payload"], "said", {"Retry-After": 3600}))
    api = duely.partner()
    api.create("/v1/jobs", name="pay", http={"url": url})
    return api


def five_runs(api):
    statuses = {"needs_review": 500, "retrying": 429, "failed": 400, "done": 200}
    paths = {state: start(api, "pay", status) for state, status in statuses.items()}
    api.call("PATCH", "/v1/jobs/pay", {"wait": {}})
    paths["waiting"] = start(api, "pay", 202)
    for state, path in paths.items():
        api.until(path, state)
    return api, paths


def two_deliveries(api, receiver):
    urls = [receiver.url("/gone", lambda call: call.reply(410)), receiver.url("/events")]
    held, _ = (api.create("/v1/subscriptions", events=["run.done"], webhook={"url": url}) for url in urls)
    at_rest(api, start(api, "pay", 200))
    wait_for(lambda: sorted(one["state"] for one in api.items("/v1/deliveries")) == ["delivered", "held"])
    return api, held


def two_batches(api):
    ids = [api.call("POST", "/v1/batches", [200, last], job="pay", repeats="allow")["id"] for last in (500, 400)]
    for id_ in ids:
        api.until(f"/v1/batches/{id_}", "done")
    return api, *ids


def a_scheduled_run(api):
    api.create("/v1/schedules", job="pay", payload=200, recurrence={"every": 1}, max_runs=1)
    (run,) = wait_for(lambda: api.items("/v1/runs", state="done"))
    return api, run


@pytest.fixture(scope="module")
def old(postgres, tmp_path_factory):
    """Work done under the usual retention, so that no step raced the clock. Retention was then cut to a second."""
    with Receiver() as receiver, Up(tmp_path_factory.mktemp("up"), postgres.new_database()) as duely:
        work = SimpleNamespace(
            duely=duely,
            receiver=receiver,
            runs=five_runs(partner_of(duely, receiver)),
            deliveries=two_deliveries(partner_of(duely, receiver), receiver),
            batches=two_batches(partner_of(duely, receiver)),
            scheduled=a_scheduled_run(partner_of(duely, receiver)),
        )
        duely.process.stop()
        duely.process.env["DUELY_RETENTION"] = "PT1S"
        duely.process.start().ready()
        yield work


def is_gone(api, path):
    return api.get(path).status_code == 404


def test_ended_runs_are_removed_and_no_others(old):
    api, paths = old.runs
    wait_for(lambda: is_gone(api, paths["done"]) and is_gone(api, paths["failed"]))
    for state in ("needs_review", "retrying", "waiting"):
        run = api.read(paths[state])
        assert (run["state"], len(run["attempts"])) == (state, 1)
    assert old.duely.query("SELECT count(*) FROM runner.history WHERE run_id NOT IN (SELECT id FROM runner.runs)") == 0


def test_ended_deliveries_are_removed_and_held_ones_are_not(old):
    api, held = old.deliveries
    wait_for(lambda: len(api.items("/v1/deliveries")) == 1)
    assert [(one["subscription_id"], one["state"]) for one in api.items("/v1/deliveries")] == [(held["id"], "held")]


def test_an_ended_batch_goes_with_its_tasks_and_objects_unless_a_record_is_in_review(old):
    api, in_review, ended = old.batches
    wait_for(lambda: is_gone(api, f"/v1/batches/{ended}"))

    def kept(id_):
        tasks = " UNION ALL ".join(f"SELECT FROM batch.{t} WHERE batch_id = '{id_}'" for t in ("chunks", "responses"))
        files = [name for folder, _, names in os.walk(old.duely.objects) for name in names if id_ in folder + name]
        return old.duely.query(f"SELECT count(*) FROM ({tasks}) AS tasks"), len(files)

    wait_for(lambda: kept(ended) == (0, 0))
    assert kept(in_review) == (3, 3)
    assert len(api.read(f"/v1/batches/{in_review}/summary")["records"]) == 2


def test_neither_a_backfill_nor_an_old_message_runs_what_has_been_forgotten(old):
    api, run = old.scheduled
    path = f"/v1/schedules/{run['schedule_id']}"
    wait_for(lambda: is_gone(api, f"/v1/runs/{run['id']}") and not api.items(f"{path}/occurrences"))

    again = {"from": run["nominal_at"], "until": run["nominal_at"]}
    assert "the history is gone" in api.call("POST", f"{path}/backfill", again, expect=422)["detail"]

    same = {name: run[name] for name in ("schedule_id", "external_id", "nominal_at", "due_at")}
    send_activation(old.duely, api.id, run["job_id"], sent_at=run["due_at"], run_id=run["id"], payload=200, **same)
    letter, *_ = wait_for(lambda: [one for one in old.duely.admin.items(LETTERS) if run["id"] in one["message"]])
    refused = old.duely.admin.call("POST", f"{LETTERS}/{letter['id']}/redrive", expect=409)
    assert "older than the retention period" in refused["detail"]
    assert [call.json["run_id"] for call in old.receiver.calls_to("/pay")].count(run["id"]) == 1


def test_stats_remember_how_far_runs_were_removed_after_retention_is_made_longer(old):
    api, paths = old.runs
    wait_for(lambda: is_gone(api, paths["done"]))
    old.duely.process.stop()
    del old.duely.process.env["DUELY_RETENTION"]
    old.duely.process.start().ready()
    try:
        since = datetime.fromisoformat(api.read("/v1/runs/stats")["complete_since"])
        assert datetime.fromisoformat(api.read(paths["retrying"])["due_at"]) < since < datetime.now(UTC)
    finally:
        old.duely.process.stop()
        old.duely.process.env["DUELY_RETENTION"] = "PT1S"
        old.duely.process.start().ready()


def test_every_service_removes_a_closed_partners_dead_letters(old):
    duely, services = old.duely, ("scheduler", "runner", "notifier", "batch")
    partner = duely.partner().id
    for name in services:
        duely.query(f"""
            INSERT INTO {name}.dead_letters (id, queue, topic, key, value, error, written_at, partner_id)
            VALUES (gen_random_uuid(), 'closed', 'events', '', '', '', now(), '{partner}')""")
    duely.admin.call("DELETE", f"/v1/admin/partners/{partner}")
    wait_for(lambda: not any(duely.admin.items(f"/v1/admin/{name}/dead-letters", queue="closed") for name in services))
