"""Retrying many deliveries, and the reply that the log keeps."""

from collections import Counter

from duely import Client
from tests.support.waiting import wait_for


def test_only_the_chosen_failures_are_sent_again_and_the_reply_is_kept_without_secrets(duely, api, receiver):
    def refuse(call):
        said = f"no route {call.path.replace('&', '&amp;')} for {call.headers['X-Token']}" + "." * 600
        call.reply(503, said.encode(), {"Retry-After": 3600})

    receiver.url("*", refuse)
    api.create("/v1/jobs", name="pay", handler="noop")
    for name in ("ops", "other", "gone"):
        webhook = {
            "url": receiver.url(f"/{name}/path-secret?a=1&k=query-secret"),
            "headers": {"X-Token": "head-secret"},
        }
        api.create("/v1/subscriptions", name=name, events=["run.done"], webhook=webhook)
    for _ in range(2):
        api.create("/v1/runs", job="pay")
    wait_for(lambda: len(api.items("/v1/deliveries", state="retrying")) == 6)
    first, second = api.items("/v1/deliveries", subscription_id="ops")
    reply = api.read(f"/v1/deliveries/{first['id']}")["reply"]
    assert reply.startswith("no route (hidden)?a=1&amp;k=(hidden) for (hidden)..")
    assert len(reply) <= 500

    duely.query(f"""
        UPDATE notifier.deliveries SET state = 'failed', next_attempt_at = NULL, finished_at = now()
        WHERE partner_id = '{api.read("/v1/me")["id"]}' AND id <> '{second["id"]}'""")
    api.call("DELETE", "/v1/subscriptions/gone", expect=204)
    receiver.url("*", lambda call: call.reply(200, b"thanks"))
    stranger = duely.admin.create("/v1/admin/partners", name="stranger")["api_key"]
    with Client(duely.url, api.key) as client, Client(duely.url, stranger) as others:
        retry = client.deliveries.retry_many
        assert others.deliveries.retry_many(id=first["id"])["count"] == 0
        assert retry(subscription_id="ops") == {"count": 1, "more": False}
        assert retry(subscription_id="ops")["count"] == 0
        assert retry(id=[first["id"], second["id"]], state=["failed", "retrying"])["count"] == 1
        assert retry()["count"] == 2
    wait_for(lambda: len(api.items("/v1/deliveries", state="delivered")) == 4)
    assert Counter(call.path.split("/")[1] for call in receiver.calls) == {"ops": 4, "other": 4, "gone": 2}
    assert api.read(f"/v1/deliveries/{first['id']}")["reply"] == "thanks"
    entries = [one for one in api.items("/v1/audit") if one["action"] == "delivery.retry_many"]
    assert [one["after"]["count"] for one in entries] == [2, 1, 1]
