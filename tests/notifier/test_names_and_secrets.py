"""A subscription's name and owner, the secrets that it is given, and its test."""

import json

import pytest
from standardwebhooks import Webhook

from duely_outbound.signing import new_secret
from tests.support.ports import free_port
from tests.support.waiting import wait_for

PATH = "/v1/subscriptions/ops"
TOKEN = "token-that-must-stay-secret"
SET_BY_PEOPLE = ("name", "owner", "events", "job", "schedule_id", "webhook", "email", "listener", "enabled")


def subscribe(api, url, expect=201, headers=None, format="cloudevents", **fields):
    webhook = {"url": url, "headers": headers or {}, "format": format}
    body = {"name": "ops", "events": ["run.done"], "webhook": webhook, **fields}
    return api.call("POST", "/v1/subscriptions", body, expect=expect)


def send_test(api):
    return api.call("POST", f"{PATH}/test")


def edits(api):
    return [one["after"] for one in reversed(api.items("/v1/audit")) if one["action"] == "subscription.edit"]


def test_a_name_is_unique_for_a_partner_and_stands_for_the_id(duely, api, receiver):
    made = subscribe(api, receiver.url("/"), owner="git", enabled=False)
    other = subscribe(api, receiver.url("/"), name="other", enabled=False)
    assert subscribe(api, receiver.url("/"), expect=409)["detail"].startswith("name: ")
    api.call("PATCH", "/v1/subscriptions/other", {"name": "ops"}, expect=409)
    subscribe(api, receiver.url("/"), name=made["id"], expect=422)
    stranger = duely.partner()
    stranger.call("GET", PATH, expect=404)
    subscribe(stranger, receiver.url("/"))
    for filters, found in (({"owner": "git"}, [made]), ({"name": ["other", "none"]}, [other]), ({"owner": "x"}, [])):
        assert [one["id"] for one in api.items("/v1/subscriptions", **filters)] == [one["id"] for one in found]
    api.create("/v1/jobs", name="checkout", handler="noop")
    api.create("/v1/runs", job="checkout")
    [held] = wait_for(lambda: api.items("/v1/deliveries", subscription_id="ops"))
    assert (held["subscription_id"], held["state"]) == (made["id"], "held")
    assert api.call("POST", f"{PATH}/rotate-secret")["id"] == made["id"]
    api.call("DELETE", PATH, expect=204)
    assert api.call("PATCH", "/v1/subscriptions/other", {"name": "ops"})["id"] == other["id"]


@pytest.mark.parametrize("format", ["cloudevents", "slack"])
def test_what_is_read_or_was_given_can_be_sent_again_and_changes_nothing(api, receiver, format):
    secret, webhook = new_secret(), {"url": receiver.url("/hook"), "headers": {"X-Key": TOKEN}, "format": format}
    subscribe(api, **webhook, signing_secret=secret)
    read = api.read(PATH)
    assert read["webhook"]["headers"] == {"X-Key": "(hidden)"}
    for edit in ({key: read[key] for key in SET_BY_PEOPLE}, {"webhook": webhook, "signing_secret": secret}):
        assert api.call("PATCH", PATH, edit) == read
    assert edits(api) == []
    assert send_test(api)["delivered"]
    [call] = receiver.calls_to("/hook")
    assert call.headers["X-Key"] == TOKEN
    assert len(call.headers["webhook-signature"].split()) == 1
    Webhook(secret).verify(call.body, dict(call.headers))


def test_a_new_secret_rotates_and_each_hidden_change_is_audited(duely, api, receiver):
    old, new = new_secret(), new_secret()
    made = subscribe(api, receiver.url(f"/{TOKEN}"), headers={"X-Key": TOKEN}, format="slack", signing_secret=old)
    hidden = made["webhook"]
    assert hidden["url"] == receiver.url("/(hidden)")
    replies = [
        api.call("PATCH", PATH, {"signing_secret": new}),
        api.call("PATCH", PATH, {"webhook": {**hidden, "headers": {"X-Key": f"{TOKEN}2"}}}),
        api.call("PATCH", PATH, {"webhook": {**hidden, "url": receiver.url(f"/{TOKEN}2")}}),
        send_test(api),
    ]
    assert edits(api) == [
        {"signing_secret": "(changed)"},
        {"webhook": {**hidden, "headers": {"X-Key": "(changed)"}}},
        {"webhook": {**hidden, "url": receiver.url("/(changed)")}},
    ]
    [call] = receiver.calls_to(f"/{TOKEN}2")
    assert call.headers["X-Key"] == f"{TOKEN}2"
    for secret in (old, new):
        Webhook(secret).verify(call.body, dict(call.headers))
    stored = duely.query(
        f"SELECT concat(s, encode(credentials, 'escape')) FROM notifier.subscriptions AS s WHERE id = '{made['id']}'"
    )
    seen = json.dumps([replies, api.items("/v1/subscriptions"), api.items("/v1/audit"), stored])
    assert TOKEN not in seen
    assert new not in seen


def test_what_is_hidden_goes_nowhere_else(api, receiver):
    url, other_port = receiver.url("/hook"), f"http://127.0.0.1:{free_port()}"
    hidden = subscribe(api, url, headers={"X-Key": TOKEN}, format="slack")["webhook"]
    for change, field in (
        ({"url": url.replace("127.0.0.1", "localhost")}, "webhook.headers.X-Key"),
        ({"url": url.replace("http:", "https:")}, "webhook.headers.X-Key"),
        ({"url": f"{other_port}/hook"}, "webhook.headers.X-Key"),
        ({"headers": {"X-Other": "(hidden)"}}, "webhook.headers.X-Other"),
        ({"headers": {"Webhook-Id": "1"}}, "webhook.headers"),
        ({"url": f"{other_port}/(hidden)", "headers": {}}, "webhook.url"),
        ({"format": "cloudevents"}, "webhook.url"),
    ):
        assert api.call("PATCH", PATH, {"webhook": hidden | change}, expect=422)["detail"].startswith(f"{field}: ")
    subscribe(api, **hidden, name="copy", expect=422)
    api.call("PATCH", PATH, {"webhook": {"url": url}})
    send_test(api)
    assert "X-Key" not in receiver.calls[0].headers


def test_a_test_returns_a_bounded_reply_without_secrets_and_changes_nothing(api, receiver):
    url = receiver.url(f"/{TOKEN}", lambda call: call.reply(410, f"no /{TOKEN} for key-{TOKEN} {'x' * 9000}".encode()))
    subscribe(api, url, headers={"Authorization": f"Bearer key-{TOKEN}"}, format="slack")
    before, trial = api.read(PATH), send_test(api)
    assert (trial["delivered"], trial["status"], trial["error"]) == (False, 410, "the receiver answered 410")
    assert trial["body"] == "no (hidden) for (hidden) ".ljust(4000, "x")
    assert (api.read(PATH), api.items("/v1/deliveries")) == (before, [])


def test_each_test_event_is_marked_and_has_its_own_id(api, receiver):
    made = subscribe(api, receiver.url("/"), enabled=False)
    first, second = (send_test(api)["event"] for _ in range(2))
    assert [call.json for call in receiver.calls] == [first, second]
    assert (first["type"], first["subject"]) == ("subscription.test", made["id"])
    assert first["id"] != second["id"]


def test_a_listener_can_be_tested(duely):
    api = duely.partner(handlers=["refuse"])
    api.create("/v1/subscriptions", name="ops", events=["job.up"], listener="refuse")
    assert send_test(api)["error"] == "no use for subscription.test"


def test_failures_without_reviews_get_a_warning(api, receiver):
    [warning] = subscribe(api, receiver.url("/"), events=["run.failed"])["warnings"]
    assert warning["code"] == "misses_review"
    for more, count in (("run.needs_review", 0), ("job.*", 1), ("run.*", 0), ("*", 0)):
        assert len(api.call("PATCH", PATH, {"events": ["run.failed", more]})["warnings"]) == count
