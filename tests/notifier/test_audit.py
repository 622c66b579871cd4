"""What the notifier's routes leave in the audit log, and what lesser keys see of a webhook."""

import json

from tests.support.waiting import wait_for


def entries(api, **filters):
    return [(one["action"], one["before"], one["after"]) for one in reversed(api.items("/v1/audit", **filters))]


def test_each_change_of_a_subscription_has_one_entry_without_its_secrets(api, receiver):
    body = {"events": ["job.up"], "webhook": {"url": receiver.url("/hooks/first-token?key=query-token")}}
    made, _ = (api.post("/v1/subscriptions", json=body, headers={"Idempotency-Key": "once"}).json() for _ in range(2))
    path, hidden = f"/v1/subscriptions/{made['id']}", {"url": receiver.url("/(hidden)")}
    for edit in ({"enabled": False}, {"webhook": {"url": receiver.url("/hooks/second-token")}}):
        api.call("PATCH", path, edit)
        api.call("PATCH", path, edit)
    api.call("POST", f"{path}/rotate-secret")
    api.call("DELETE", path, expect=204)
    api.call("DELETE", path, expect=404)
    assert entries(api, subject=made["id"]) == [
        ("subscription.create", None, {"events": ["job.up"], "webhook": hidden, "enabled": True}),
        ("subscription.edit", {"enabled": True}, {"enabled": False}),
        ("subscription.edit", {"webhook": hidden}, {"webhook": {"url": receiver.url("/(changed)")}}),
        ("subscription.rotate_secret", None, None),
        ("subscription.delete", {"events": ["job.up"], "webhook": hidden, "enabled": False}, None),
    ]


def test_only_an_admin_key_reads_a_webhooks_path(api, receiver):
    made = api.create("/v1/subscriptions", events=["job.up"], webhook={"url": receiver.url("/token?key=token")})
    key = api.create("/v1/keys", name="support", role="operate")["api_key"]
    for path in ("/v1/subscriptions", f"/v1/subscriptions/{made['id']}"):
        seen = api.get(path, headers={"Authorization": f"Bearer {key}"}).text
        assert receiver.url("/(hidden)") in seen
        assert "token" not in seen
        assert "/token?key=token" in json.dumps(api.read(path))


def test_a_repeated_retry_and_a_jobs_cascade_have_one_entry_each(api, receiver):
    job = api.create("/v1/jobs", name="checkout", handler="noop")
    for _ in range(2):
        made = api.create("/v1/subscriptions", events=["run.done"], job="checkout", webhook={"url": receiver.url("/")})
    api.call("PATCH", f"/v1/subscriptions/{made['id']}", {"enabled": False})
    api.create("/v1/runs", job="checkout")
    [held] = wait_for(lambda: api.items("/v1/deliveries", state="held"))
    for _ in range(2):
        api.call("POST", f"/v1/deliveries/{held['id']}/retry")
    assert entries(api, subject=held["id"]) == [("delivery.retry", None, {"subscription_id": made["id"]})]
    api.call("DELETE", "/v1/jobs/checkout?cascade=true", expect=204)
    cascades = [after for action, _, after in entries(api) if action == "subscription.delete_many"]
    assert cascades == [{"count": 2, "job_id": job["id"]}]
