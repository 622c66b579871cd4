from uuid import uuid4

import httpx
import pytest

from duely_bus.direct import DirectTransport
from duely_notifier.app import build
from duely_notifier.settings import NotifierSettings
from duely_notifier.subscriptions.routes import MOST_SUBSCRIPTIONS
from duely_platform.http.caller import Caller


@pytest.fixture
def body(receiver):
    return {"events": ["run.*"], "webhook": {"url": receiver.url("/events"), "headers": {}, "format": "cloudevents"}}


def test_the_secret_is_shown_once_and_stored_sealed(duely, api, body):
    job = api.create("/v1/jobs", name="checkout", handler="noop")
    made = api.create("/v1/subscriptions", **body, job=job["id"])
    secret = made.pop("signing_secret")
    assert made.items() >= {**body, "job": "checkout", "job_id": job["id"], "schedule_id": None}.items()
    assert [api.read(f"/v1/subscriptions/{made['id']}")] == api.items("/v1/subscriptions") == [made]
    stored = duely.query(f"SELECT secret FROM notifier.subscriptions WHERE id = '{made['id']}'")
    assert secret.removeprefix("whsec_").encode() not in stored


def test_a_deleted_subscription_is_gone(api, body):
    path = f"/v1/subscriptions/{api.create('/v1/subscriptions', **body)['id']}"
    api.call("DELETE", path, expect=204)
    api.call("GET", path, expect=404)


def test_a_partners_subscriptions_are_limited(duely, api, body):
    api.create("/v1/subscriptions", **body)
    duely.query(f"""
        INSERT INTO notifier.subscriptions (partner_id, events, url, secret)
        SELECT partner_id, events, url, secret FROM notifier.subscriptions, generate_series(3, {MOST_SUBSCRIPTIONS})
        WHERE partner_id = '{api.id}'""")
    api.create("/v1/subscriptions", **body)
    assert "at most 1,000" in api.call("POST", "/v1/subscriptions", body, expect=409)["detail"]


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"events": ["run.*", "run.finished"]}, "events[1]", "'run.finished' matches no event type"),
        ({"events": []}, "events", "at least 1"),
        ({"job": "chekout"}, "job", "no job named 'chekout'"),
        ({"schedule_id": "order-17"}, "schedule_id", "UUID"),
        ({"webhook": {"url": "/events"}}, "webhook.url", "http:// or https://"),
        ({"webhook": {"url": "http://me:secret@127.0.0.1/"}}, "webhook.url", "password"),
        ({"colour": "red"}, "colour", "unknown field"),
    ],
)
def test_an_error_names_the_field_and_the_cause(api, body, fields, field, cause):
    detail = api.call("POST", "/v1/subscriptions", {**body, **fields}, expect=422)["detail"]
    assert detail.startswith(f"{field}: ")
    assert cause in detail


async def test_an_address_that_the_operator_has_not_allowed_is_refused(database_url, receiver, body):
    secrets = {"internal_token": "token-of-the-test", "secret_key": "key-of-the-test"}
    settings = NotifierSettings(database_url=database_url, runner_url=receiver.url(""), egress_allow=[], **secrets)
    service = build(settings, DirectTransport())
    async with httpx.AsyncClient(transport=httpx.ASGITransport(service.app), base_url="http://notifier") as client:
        reply = await client.post("/v1/subscriptions", json=body, headers=Caller(uuid4(), "admin", uuid4()).headers())
    for close in service.closers:
        await close()
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("webhook.url: 127.0.0.1 is not a public address")
