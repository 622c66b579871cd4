"""Files of a job with `second_approver`, and who did what to a batch."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest

from tests.batch.uploads import upload
from tests.support.processes import Api
from tests.support.waiting import wait_for

RULE = {"second_approver": True}


@pytest.fixture
def key(duely, api):
    with ExitStack() as stack:

        def make(role):
            made = api.create("/v1/keys", name=f"our {role}", role=role)
            return stack.enter_context(Api(duely.url, made["api_key"], made["id"]))

        yield make


@pytest.fixture
def job(api):
    return f"/v1/jobs/{api.create('/v1/jobs', name='noop', handler='noop')['id']}"


def test_the_uploaders_key_cannot_approve_and_the_batch_names_both_keys(api, key, job):
    api.call("PATCH", job, {"files": RULE})
    admin, approver = key("admin"), key("approve")
    path = upload(admin, [1], hold=False, start_at="2020-01-01T00:00:00Z")
    assert api.until(path, "held", "done")["waiting_for"] == "A person other than its uploader has to approve it."
    assert "another key" in admin.call("POST", f"{path}/approve", expect=403)["detail"]

    approver.call("POST", f"{path}/approve")
    batch = api.until(path, "done")
    assert [batch[name] for name in ("uploaded_by", "uploaded_by_name", "approved_by", "approved_by_name")] == [
        admin.id, "our admin", approver.id, "our approve",
    ]  # fmt: skip


def test_an_upload_cannot_hide_a_repeat_from_the_approver(api, key, job):
    api.until(upload(api, [1]), "done")
    api.call("PATCH", job, {"files": RULE})
    path = upload(key("operate"), [1], repeats="allow")
    assert [one["code"] for one in api.until(path, "held")["warnings"]] == ["duplicate_file"]
    api.call("POST", f"{path}/approve", {"accept": ["duplicate_file"], "repeats": "allow"})
    assert api.until(path, "done")["counts"]["succeeded"] == 1


def test_a_file_that_came_before_the_rule_does_not_start_without_a_second_key(duely, api, key, job):
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    plain = upload(key("operate"), [1], start_at=tomorrow)
    own, others, held = (upload(api, [n], hold=True, start_at=tomorrow) for n in (2, 3, 4))
    approver = key("approve")
    for path, by in ((own, api), (others, approver)):
        api.until(path, "held")
        by.call("POST", f"{path}/approve")
    unready = f"SELECT count(*) FROM batch.batches WHERE partner_id = '{api.id}' AND wait_until IS NULL"
    wait_for(lambda: duely.query(unready) == 0)

    api.call("PATCH", job, {"files": RULE})
    api.call("POST", f"{held}/approve", expect=403)
    duely.query(
        f"UPDATE batch.batches SET start_at = now(), wait_until = now() WHERE partner_id = '{api.id}'"
        " AND state = 'scheduled' RETURNING 1"
    )
    api.until(others, "done")
    for path in (plain, own):
        batch = api.until(path, "held", "done")
        assert (batch["state"], batch["approved_by"], batch["second_approver"]) == ("held", None, True)
        approver.call("POST", f"{path}/approve")
        api.until(path, "done")


def test_only_another_admin_redrives_a_batch_that_was_stopped(api, key, job):
    api.call("PATCH", job, {"files": RULE})
    api.call("POST", f"{job}/pause")
    clerk, approver, admin = key("operate"), key("approve"), key("admin")
    path = upload(admin, [1], label="month:march")
    api.until(path, "held")
    for _ in range(2):
        approver.call("POST", f"{path}/approve", {"accept": ["job_paused"]})
    wait_for(lambda: api.items("/v1/runs"))
    for _ in range(2):
        approver.call("POST", f"{path}/cancel")
    api.until(path, "cancelled")

    for refused in (clerk, admin):
        assert "the role admin" in refused.call("POST", f"{path}/redrive", expect=403)["detail"]
    api.call("POST", f"{job}/resume")
    api.call("POST", f"{path}/redrive")
    assert api.until(path, "done")["counts"]["succeeded"] == 1
    api.call("POST", f"{path}/redrive")  # nothing has failed

    redrive, *earlier = api.items("/v1/audit", subject=path.split("/")[-1])
    assert (redrive["action"], redrive["after"]) == ("batch.redrive", {"records": 1})
    assert [(one["action"], one["key_id"]) for one in earlier] == [
        ("batch.cancel", approver.id), ("batch.approve", approver.id), ("batch.upload", admin.id),
    ]  # fmt: skip
    assert earlier[-1]["after"] == {"job": "noop", "labels": {"month": "march"}}


def test_a_clerk_redrives_only_failures_that_were_approved(api, key, receiver):
    url = receiver.url("/pay", lambda call: call.reply(400))
    job = api.create("/v1/jobs", name="pay", http={"url": url})
    clerk = key("operate")
    before = upload(clerk, [1], job="pay")
    api.until(before, "done")
    api.call("PATCH", f"/v1/jobs/{job['id']}", {"files": RULE})
    assert "not approved by a second key" in clerk.call("POST", f"{before}/redrive", expect=403)["detail"]

    corrected = upload(clerk, api.get(f"{before}/summary").content, job="pay")
    api.until(corrected, "held")
    api.call("POST", f"{corrected}/approve")
    assert api.until(corrected, "done")["counts"]["failed"] == 1
    assert clerk.call("POST", f"{corrected}/redrive")["counts"]["pending"] == 1
