"""Driven by the OpenAPI document, so that a route which is added later is judged too."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from fastapi import FastAPI

from duely_platform.http.caller import Caller
from duely_platform.http.problems import answer_with_problems
from duely_platform.http.routing import new_router
from tests.gateway.test_every_route import filled
from tests.support.ports import free_port

# What each role may do, as doc/security.md says it, and not as the routes declare it.
READS = r"GET /v1/(?!keys|admin).*|POST /v1/(schedules|jobs)/.*preview"
MAY = {
    "read": READS,
    "report": r"GET /v1/me|POST /v1/runs/\{id\}/(report|heartbeat)",
    "approve": READS + r"|POST /v1/batches/\{id\}/(approve|cancel)|POST /v1/runs/.*resolve",
    "operate": READS
    + r"|\w+ /v1/(schedules|runs|batches)(?!.*approve).*|POST /v1/jobs/.*/(pause|resume)|POST /v1/deliveries/.*retry",
    "admin": r"\w+ /v1/(?!admin).*",
}


@pytest.fixture(scope="module")
def operations(duely):
    paths = duely.admin.read("/openapi.json")["paths"]
    return {(method.upper(), path): spec for path, methods in paths.items() for method, spec in methods.items()}


@pytest.mark.parametrize("role", MAY)
def test_a_key_opens_exactly_the_routes_of_its_role(duely, api, operations, role):
    key = duely.with_role(api, role)
    key.headers["X-Duely-Role"] = "admin"
    assert key.read("/v1/me")["role"] == role
    for (method, template), spec in operations.items():
        reply = key.request(method, filled(template, str(uuid.uuid4())))
        may = bool(re.fullmatch(MAY[role], f"{method} {template}"))
        assert (role in spec["x-roles"], reply.status_code != 403) == (may, may), (method, template, reply.text)
        if not may and "/admin/" not in template:
            assert spec["x-roles"][0] in reply.json()["detail"].partition("needs the role")[2]


def test_only_an_admin_can_send_an_address_or_a_role_or_be_sent_a_secret(duely, operations):
    schemas = duely.admin.read("/openapi.json")["components"]["schemas"]

    def fields(value, seen):
        if isinstance(value, dict):
            if (name := value.get("$ref", "").rpartition("/")[2]) and name not in seen:
                yield from fields(schemas[name], seen | {name})
            yield from value.get("properties", ())
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from fields(inner, seen)

    guarded = set()
    for name, spec in operations.items():
        sent, got = (" ".join(fields(spec.get(part, {}), set())) for part in ("requestBody", "responses"))
        if re.search(r"url\b|\b(role|email|listener|handler)\b", sent) or re.search("signing_secret|api_key", got):
            guarded.add(name)
            assert set(spec["x-roles"]) <= {"admin", "operator"}, name
    assert guarded >= {("PATCH", "/v1/jobs/{job}"), ("POST", "/v1/keys"), ("POST", "/v1/jobs/{job}/rotate-secret")}


async def test_a_route_that_declares_no_role_is_refused():
    app, router = FastAPI(), new_router("/v1/new")

    @router.get("")
    async def forgotten() -> None: ...

    app.include_router(router)
    answer_with_problems(app)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://service") as client:
        reply = await client.get("/v1/new", headers=Caller(uuid.uuid4(), "admin", uuid.uuid4()).headers())
    assert reply.status_code == 403


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/jobs", {"name": "x", "handler": "noop"}),
        ("/v1/subscriptions", {"events": ["batch.held"], "webhook": {"url": "https://hooks.example/never-called"}}),
        ("/v1/keys", {"role": "admin"}),
    ],
)
def test_a_lesser_key_gets_no_secret_from_a_replay(duely, api, path, body):
    clients = (api, duely.with_role(api, "operate"), api)
    first, lesser, again = (one.post(path, json=body, headers={"Idempotency-Key": "k"}) for one in clients)
    assert (first.status_code, lesser.status_code, again.json()) == (201, 403, first.json())


def test_a_key_has_no_default_role_but_the_operators(duely, api):
    assert api.call("POST", "/v1/keys", {}, expect=422)["detail"] == "role: is required"
    assert api.call("POST", "/v1/keys", {"role": "operator"}, expect=422)["detail"].startswith("role:")
    past = {"role": "read", "expires_at": "2020-01-01T00:00:00Z"}
    assert api.call("POST", "/v1/keys", past, expect=422)["detail"] == "expires_at: is in the past"
    assert duely.admin.create(f"/v1/admin/partners/{api.id}/keys")["role"] == "admin"


def test_a_revoked_or_expired_key_is_refused_from_the_next_request_on_every_replica(gateway):
    api = gateway.partner()
    revoked, expired = gateway.with_role(api, "read"), gateway.with_role(api, "read", expires_at="2090-01-01T00:00:00Z")
    replica = gateway.spawn(["serve", "gateway"], free_port()).ready()

    def statuses():
        return {key.get(f"{url}/v1/me").status_code for key in (revoked, expired) for url in (gateway.url, replica.url)}

    assert statuses() == {200}
    api.call("DELETE", f"/v1/keys/{revoked.key_id}")
    gateway.query(f"UPDATE gateway.api_keys SET expires_at = now() WHERE id = '{expired.key_id}'")
    assert statuses() == {401}
    assert "expired" in expired.get("/v1/me").json()["detail"]
    replica.stop()


def test_a_partner_cannot_lock_itself_out(duely, api):
    own = f"/v1/keys/{api.read('/v1/me')['key_id']}"
    duely.with_role(api, "operate")
    duely.with_role(api, "admin", expires_at=(datetime.now(UTC) + timedelta(hours=1)).isoformat())
    assert "lock yourself out" in api.call("DELETE", own, expect=409)["detail"]

    keys = [duely.with_role(api, "admin") for _ in range(6)]
    api.call("DELETE", own, expect=204)
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda key: key.delete(f"/v1/keys/{key.key_id}").status_code, keys)
    assert sorted(statuses) == [204] * 5 + [409]
