"""Audit entries of jobs and runs, and the guard of `second_approver`."""

import json

import pytest

from tests.support.processes import Api
from tests.support.runs import in_review_cheaply

FAILED = {"state": "'failed'", "unsettled": "false", "finished_at": "now()"}


@pytest.fixture
def key(duely, api):
    made = []

    def with_role(role):
        made.append(Api(duely.url, api.create("/v1/keys", name=f"{role} desk", role=role)["api_key"]))
        return made[-1]

    yield with_role
    for client in made:
        client.close()


def entries(api, **where):
    return [one for one in reversed(api.items("/v1/audit", **where)) if one["action"].startswith(("job.", "run."))]


def test_each_change_of_a_job_has_one_entry_with_no_secret(api, receiver):
    http = {"url": receiver.url("/pay?token=s3cret"), "headers": {"X-Key": "s3cret"}}
    job = api.create("/v1/jobs", name="pay", http=http)
    for changes in ({"concurrency": 7}, {"concurrency": 7}, {"http": {**http, "headers": {"X-Key": "s3cret-2"}}}):
        api.call("PATCH", "/v1/jobs/pay", changes)
    for action in ("pause", "pause", "resume", "resume", "rotate-secret", "pause"):
        api.call("POST", f"/v1/jobs/pay/{action}")
    api.create("/v1/runs", job="pay")
    api.call("DELETE", "/v1/jobs/pay")
    log = entries(api)
    assert [one["action"] for one in log] == [
        *("job.create", "job.edit", "job.edit", "job.pause", "job.resume", "job.rotate_secret", "job.pause"),
        *("run.create", "job.delete"),
    ]
    assert (log[1]["subject"], log[1]["before"], log[1]["after"]) == (
        job["id"],
        {"concurrency": 50},
        {"concurrency": 7},
    )
    assert log[2]["after"]["http"]["headers"] == {"X-Key": "(changed)"}
    assert "s3cret" not in json.dumps(log)
    assert "whsec_" not in json.dumps(log)


def test_a_new_token_in_a_url_has_an_entry(api, receiver):
    api.create("/v1/jobs", name="pay", http={"url": receiver.url("/pay?token=1")})
    api.call("PATCH", "/v1/jobs/pay", {"http": {"url": receiver.url("/pay?token=2")}})
    assert [one["action"] for one in entries(api)] == ["job.create", "job.edit"]


def test_decisions_and_reports_name_their_key_and_have_one_entry_each(duely, api, key):
    job, desk = api.create("/v1/jobs", name="pay", handler="noop"), key("operate")
    api.call("POST", "/v1/jobs/pay/pause")
    reported, resolved, *named = in_review_cheaply(duely, job, 42, payload="1")
    for _ in range(2):
        desk.call("POST", f"/v1/runs/{reported}/report", {"outcome": "applied"})
        desk.call("POST", f"/v1/runs/{reported}/heartbeat")
        desk.call("POST", f"/v1/runs/{resolved}/resolve", {"outcome": "not_applied", "note": "n"}, expect=(200, 409))
        desk.call("POST", "/v1/runs/resolve", {"items": [{"id": id_, "outcome": "applied"} for id_ in named]})
    run = desk.call("POST", f"/v1/runs/{resolved}/retry", {"payload": 2})
    in_review_cheaply(duely, job, 600, **FAILED)
    for _ in range(2):
        desk.call("POST", "/v1/runs/retry", {"job": "pay"})
    desk.call("POST", "/v1/jobs/pay/resume", {"retry_now": True})

    assert [one["key_name"] for one in run["decisions"]] == ["operate desk"] * 2
    assert [one["key_name"] for one in api.read(f"/v1/runs/{reported}")["reports"]] == ["operate desk"]
    log = entries(api)[2:]
    assert [(one["action"], one["after"].get("count")) for one in log] == [
        *(("run.report", None), ("run.resolve", None), ("run.resolve_many", 40), ("run.retry", None)),
        *(("run.retry_many", 600), ("job.resume", None)),
    ]
    assert log[1]["after"] == {"state": "failed", "outcome": "not_applied", "note": "n"}
    assert (log[3]["before"]["payload"], log[3]["after"]["payload"], log[4]["after"]) == (
        1,
        2,
        {"job": ["pay"], "count": 600},
    )
    assert [one["after"] for one in entries(api, subject=named[0])] == [{"state": "done", "outcome": "applied"}]


def test_an_operate_key_cannot_start_change_or_repeat_a_payment_that_needs_two(duely, api, key):
    job, desk = api.create("/v1/jobs", name="pay", handler="noop", files={"second_approver": True}), key("operate")
    api.call("POST", "/v1/jobs/pay/pause")
    in_doubt, other = in_review_cheaply(duely, job, 2)
    [failed] = in_review_cheaply(duely, job, 1, **FAILED)
    [retrying] = in_review_cheaply(duely, job, 1, state="'retrying'", unsettled="false", ready_at="now() + '1 h'")
    [disputed] = in_review_cheaply(duely, job, 1, disputed="true")
    before = api.items("/v1/runs", include="payload")
    for path, body, role in [
        ("", {"job": "pay"}, "admin"),
        (f"/{retrying}/retry", {"payload": 9}, "admin"),
        (f"/{failed}/retry", {}, "admin"),
        (f"/{disputed}/reconcile", {}, "admin"),
        ("/retry", {"state": "failed"}, "admin"),
        (f"/{in_doubt}/resolve", {"outcome": "not_applied", "retry": True}, "approve or admin"),
        (f"/{in_doubt}/report", {"outcome": "declined"}, "report or admin"),
    ]:
        assert desk.call("POST", f"/v1/runs{path}", body, expect=403)["detail"].endswith(f"needs the role {role}")
    many = desk.call("POST", "/v1/runs/resolve", {"items": [{"id": in_doubt, "outcome": "not_applied"}]})
    assert many["items"][0]["status"] == 403
    assert [(run["state"], run["payload"]) for run in api.items("/v1/runs", include="payload")] == [
        (run["state"], run["payload"]) for run in before
    ]
    desk.call("POST", f"/v1/runs/{retrying}/retry")
    desk.call("POST", f"/v1/runs/{retrying}/cancel")
    key("approve").call("POST", f"/v1/runs/{in_doubt}/resolve", {"outcome": "not_applied"})
    key("report").call("POST", f"/v1/runs/{other}/report", {"outcome": "declined"})
    api.call("POST", f"/v1/runs/{failed}/retry", {"payload": 9})
    api.create("/v1/runs", job="pay")
