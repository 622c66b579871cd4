"""What a partner's receiver sees."""

import threading

import pytest
from cloudevents.core.bindings.http import HTTPMessage, from_http_event
from standardwebhooks import Webhook, WebhookVerificationError

from duely_outbound.signing import new_secret
from tests.notifier.events import fire
from tests.support.waiting import wait_for


@pytest.fixture(autouse=True)
def job(api):
    yield api.create("/v1/jobs", name="checkout", handler="noop")
    # The shared Duely would go on calling a port that this test no longer has.
    for subscription in api.items("/v1/subscriptions"):
        api.call("DELETE", f"/v1/subscriptions/{subscription['id']}")


def subscribe(api, url, *events, **filters):
    return api.create("/v1/subscriptions", events=events, webhook={"url": url}, **filters)


def test_a_runs_events_arrive_signed_and_in_order(api, receiver):
    secret = subscribe(api, receiver.url("/events"), "run.*", job="checkout")["signing_secret"]
    schedule = fire(api, external_id="commande-é")
    wait_for(lambda: len(api.items("/v1/deliveries", state="delivered")) == 3)

    events = [Webhook(secret).verify(call.body, dict(call.headers)) for call in receiver.calls]
    assert [(e["type"], e["data"]["sequence"]) for e in events] == [
        ("run.scheduled", 1),
        ("run.started", 2),
        ("run.done", 3),
    ]
    assert {(e["data"]["schedule_id"], e["data"]["external_id"]) for e in events} == {(schedule["id"], "commande-é")}
    assert [call.headers["webhook-id"] for call in receiver.calls] == [event["id"] for event in events]
    assert {call.headers["Content-Type"] for call in receiver.calls} == {"application/cloudevents+json"}
    with pytest.raises(WebhookVerificationError):
        Webhook(new_secret()).verify(receiver.calls[0].body, dict(receiver.calls[0].headers))


def test_a_failure_is_retried_with_the_same_id(api, receiver):
    seen = threading.Event()
    url = receiver.url("/events", lambda call: call.reply(204 if len(receiver.calls) > 1 and seen.wait(60) else 500))
    subscription = subscribe(api, url, "schedule.done")
    fire(api)
    [waiting] = wait_for(lambda: api.items("/v1/deliveries", state="retrying"))
    assert (waiting["status"], waiting["error"]) == (500, "the receiver answered 500")
    seen.set()
    [done] = wait_for(lambda: api.items("/v1/deliveries", state="delivered", subscription_id=subscription["id"]))
    assert (done["attempt"], done["status"], done["error"], done["next_attempt_at"]) == (2, 204, None, None)

    first, second = receiver.calls
    assert first.headers["webhook-id"] == second.headers["webhook-id"] == done["event_id"]
    assert second.at - first.at >= 2
    assert Webhook(subscription["signing_secret"]).verify(second.body, dict(second.headers)) == first.json


def test_a_receiver_that_hangs_delays_no_other(api, receiver):
    # The runs are made first, so that none of that counts against the timeout of the calls that hang.
    api.call("POST", "/v1/jobs/checkout/pause")
    for _ in range(40):
        api.create("/v1/runs", job="checkout")
    hanging = subscribe(api, receiver.url("/hangs", lambda call: call.hang()), "run.*")
    subscribe(api, receiver.url("/healthy"), "run.*")
    api.call("POST", "/v1/jobs/checkout/resume")
    wait_for(lambda: sum(c.json["type"] == "run.done" for c in receiver.calls_to("/healthy")) == 40)
    wait_for(lambda: receiver.calls_to("/hangs"))
    assert {delivery["state"] for delivery in api.items("/v1/deliveries", subscription_id=hanging["id"])} == {"pending"}


def test_deleting_a_subscription_cancels_what_waits_and_keeps_the_log(duely, api, receiver):
    url = receiver.url("/events", lambda call: call.reply(429, headers={"Retry-After": 3600}))
    subscription = subscribe(api, url, "schedule.done")
    fire(api)
    wait_for(lambda: api.items("/v1/deliveries", state="retrying"))
    assert duely.partner().items("/v1/deliveries", subscription_id=subscription["id"]) == []
    api.call("DELETE", f"/v1/subscriptions/{subscription['id']}", expect=204)
    assert [(one["state"], one["next_attempt_at"]) for one in api.items("/v1/deliveries")] == [("cancelled", None)]


def test_both_secrets_verify_a_resent_cloudevent_after_a_rotation(api, receiver):
    made = subscribe(api, receiver.url("/events"), "schedule.done")
    schedule = fire(api)
    [delivery] = wait_for(lambda: api.items("/v1/deliveries", state="delivered"))
    path = f"/v1/deliveries/{delivery['id']}"
    secret = api.call("POST", f"/v1/subscriptions/{made['id']}/rotate-secret")["signing_secret"]
    assert secret != made["signing_secret"]
    api.call("POST", f"{path}/retry")
    shown = api.until(path, "delivered")["event"]

    _, call = receiver.calls
    for either in (secret, made["signing_secret"]):
        assert Webhook(either).verify(call.body, dict(call.headers)) == shown
    event = from_http_event(HTTPMessage(dict(call.headers), call.body))
    assert (event.get_type(), event.get_subject()) == ("schedule.done", schedule["id"])
    api.call("DELETE", f"/v1/subscriptions/{made['id']}")
    api.call("POST", f"{path}/retry", expect=409)


def test_410_disables_and_what_was_held_arrives_once_it_is_enabled(api, receiver):
    made = subscribe(api, receiver.url("/gone", lambda call: call.reply(410)), "schedule.done")
    path = f"/v1/subscriptions/{made['id']}"
    fire(api)
    assert wait_for(lambda: api.read(path)["disabled_reason"]) == "the receiver answered 410 Gone"
    fire(api)
    wait_for(lambda: len(api.items("/v1/deliveries", state="held")) == 2)
    edited = api.call("PATCH", path, {"enabled": True, "webhook": {"url": receiver.url("/new")}})
    assert (edited["enabled"], edited["disabled_reason"], edited["events"]) == (True, None, ["schedule.done"])
    wait_for(lambda: len(api.items("/v1/deliveries", state="delivered")) == 2)
    assert [call.path for call in receiver.calls] == ["/gone", "/new", "/new"]


def test_patch_sets_and_clears_filters_and_keeps_one_channel(api, receiver):
    path = f"/v1/subscriptions/{subscribe(api, receiver.url('/events'), 'run.*')['id']}"
    assert api.call("PATCH", path, {"job": "checkout", "events": ["*"]})["job"] == "checkout"
    edited = api.call("PATCH", path, {"job": None})
    assert (edited["job_id"], edited["events"]) == (None, ["*"])
    for body in (
        {"webhook": None},
        {"events": None},
        {"enabled": None},
        {"webhook": edited["webhook"], "listener": "a"},
    ):
        api.call("PATCH", path, body, expect=422)
    assert api.read(path) == edited


def test_the_openapi_document_describes_the_call(api):
    call = api.read("/openapi.json")["webhooks"]["event"]["post"]
    assert [*call["requestBody"]["content"]] == ["application/cloudevents+json"]
    assert {one["name"] for one in call["parameters"]} == {"webhook-id", "webhook-timestamp", "webhook-signature"}


def test_two_quick_retries_send_a_delivery_once(duely, api, receiver):
    subscribe(api, receiver.url("/events"), "schedule.done")
    fire(api)
    [delivery] = wait_for(lambda: api.items("/v1/deliveries", state="delivered"))
    path = f"/v1/deliveries/{delivery['id']}"

    def retried(ago):
        duely.query(
            f"UPDATE notifier.deliveries SET retried_at = now() - '{ago}'::interval WHERE id = '{delivery['id']}'"
        )

    api.call("POST", f"{path}/retry")
    api.until(path, "delivered")
    assert duely.query(f"SELECT retried_at FROM notifier.deliveries WHERE id = '{delivery['id']}'")
    retried("0 s")  # however slow this machine is
    assert "has just been retried" in api.call("POST", f"{path}/retry", expect=409)["detail"]
    assert (api.read(path)["state"], len(receiver.calls)) == ("delivered", 2)
    retried("6 s")
    api.call("POST", f"{path}/retry")
    assert (api.until(path, "delivered")["attempt"], len(receiver.calls)) == (3, 3)


def test_a_webhook_goes_to_its_url_as_given_and_large_headers_do_not_repeat_it(api, receiver):
    target = "/a%3Ab?sig=k9%2Fx"
    subscribe(api, receiver.url(target, lambda call: call.reply(headers={"X": "x" * 11_000})), "schedule.done")
    fire(api)
    [delivery] = wait_for(lambda: api.items("/v1/deliveries", state="delivered"))
    assert (delivery["attempt"], [call.path for call in receiver.calls]) == (1, [target])


def test_a_filter_of_the_log_matches_any_of_its_values(api, receiver):
    urls = [receiver.url("/events"), receiver.url("/gone", lambda call: call.reply(410)), receiver.url("/events")]
    first, gone, last = (subscribe(api, url, "run.done")["id"] for url in urls)
    fire(api)

    def found(**filters):
        return {one["subscription_id"] for one in api.items("/v1/deliveries", **filters)}

    wait_for(lambda: found(state=["held", "delivered"]) == {first, gone, last})
    assert found(subscription_id=[first, gone]) == {first, gone}
    assert found(subscription_id=[first, gone], state=["delivered", "failed"]) == {first}


def test_labels_arrive_as_text_and_as_the_api_document_says(api, receiver):
    subscribe(api, receiver.url("/events"), "schedule.done", "run.done")
    fire(api, labels={"customer": "007", "shop": "Café"})
    wait_for(lambda: len(receiver.calls) == 2)
    assert [call.json["data"]["labels"] for call in receiver.calls] == [{"customer": "007", "shop": "Café"}] * 2
    schema = api.read("/openapi.json")["components"]["schemas"]["EventData"]["properties"]["labels"]
    assert {"type": "object", "additionalProperties": {"type": "string"}} in schema["anyOf"]
