"""Driven by the OpenAPI document, so that a new route is covered, or fails here until it has a case."""

import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.waiting import wait_for

SCHEDULE = {"job": "echo", "recurrence": {"cron": "0 9 1 1 *"}, "start_at": "2090-01-01"}
WEBHOOK = {"events": ["batch.cancelled"], "webhook": {"url": "https://hooks.example/never-called"}}

# For each creating route: its body, and the list that gains an item.
CREATING = {
    "/v1/admin/partners": ({"name": "one of fifty"}, "/v1/admin/partners"),
    "/v1/admin/partners/{id}/keys": ({}, "/v1/admin/partners/{id}/keys"),
    "/v1/keys": ({"role": "read"}, "/v1/keys"),
    "/v1/jobs": ({"name": "new", "handler": "noop"}, "/v1/jobs"),
    "/v1/schedules/{id}/trigger": (None, "/v1/schedules/{id}/occurrences"),
    "/v1/runs": ({"job": "echo"}, "/v1/runs"),
    "/v1/schedules": (SCHEDULE, "/v1/schedules"),
    "/v1/schedules/bulk": ({"schedules": [SCHEDULE]}, "/v1/schedules"),
    "/v1/subscriptions": (WEBHOOK, "/v1/subscriptions"),
    "/v1/batches": ([{"n": 1}], "/v1/batches"),
}
# Bodies that are valid, so that only the id can be at fault. Any other route gets an empty object.
BODIES = {
    "resolve": {"outcome": "applied"},
    "report": {"outcome": "applied"},
    "backfill": {"from": "2020-01-01", "until": "2020-01-02"},
    "{nominal_at}": {"skip": True},
}


@pytest.fixture(scope="module")
def routes(duely):
    paths = duely.admin.read("/openapi.json")["paths"]
    found = {(method.upper(), path): spec for path, methods in paths.items() for method, spec in methods.items()}
    assert len(found) > 50
    return found


def filled(path, id):
    path = re.sub(r"\{(nominal_at|start)\}", "2099-01-01T09:00:00Z", path)
    return re.sub(r"\{\w+\}", id, path.replace("{index}", "0"))


def test_every_route_refuses_no_key_forged_headers_and_the_other_kind_of_key(duely, api, routes):
    token = duely.env["DUELY_INTERNAL_TOKEN"]
    forged = {"X-Duely-Token": token, "X-Duely-Operator": "true", "X-Duely-Partner": api.id}
    with httpx.Client(base_url=duely.url, trust_env=False, timeout=60) as nobody:
        for method, template in routes:
            path = filled(template, api.id)
            wrong = api if path.startswith("/v1/admin/") else duely.admin
            replies = [
                nobody.request(method, path),
                *(c.request(method, path, headers=forged) for c in (nobody, wrong)),
            ]
            assert [reply.status_code for reply in replies] == [401, 401, 403], (method, path)


def test_another_partners_id_is_a_404_on_every_route(duely, api, routes, receiver):
    job = api.create("/v1/jobs", name="echo", handler="echo")
    owned = {
        "jobs": job,
        "keys": api.create("/v1/keys", role="read"),
        "subscriptions": api.create("/v1/subscriptions", events=["run.*"], webhook={"url": receiver.url("/hook")}),
        "schedules": api.create("/v1/schedules", **SCHEDULE),
        "runs": api.create("/v1/runs", job="echo"),
        "batches": api.call("POST", "/v1/batches", [{"n": 1}], job="echo"),
        "deliveries": wait_for(lambda: api.items("/v1/deliveries"))[0],
    }
    stranger = duely.partner()
    stranger.headers["X-Duely-Partner"] = api.id
    for (method, template), spec in routes.items():
        if "{" in template and not template.startswith("/v1/admin/"):
            path = filled(template, owned[template.split("/")[2]]["id"])
            body = BODIES.get(template.rsplit("/", 1)[1], {}) if "requestBody" in spec else None
            reply = stranger.request(method, path, json=body)
            assert reply.status_code == 404, (method, template, reply.text)
    for kind, resource in owned.items():
        assert resource["id"] in [item["id"] for item in api.items(f"/v1/{kind}")]
        assert len(stranger.items(f"/v1/{kind}")) == (kind == "keys")
    stranger.call("POST", "/v1/runs", {"job": job["id"]}, expect=422)
    stranger.call("POST", "/v1/schedules", {**SCHEDULE, "job": job["id"]}, expect=422)


def test_every_creating_route_has_a_case(routes):
    creating = {path for (_, path), spec in routes.items() if {"201", "202"} & set(spec["responses"])}
    assert creating == set(CREATING)


@pytest.mark.parametrize("template", CREATING)
def test_fifty_requests_with_one_idempotency_key_make_one_resource(duely, api, template):
    body, listing = CREATING[template]
    api.create("/v1/jobs", name="echo", handler="echo")
    client, id = (
        (duely.admin, api.id) if "/admin/" in template else (api, api.create("/v1/schedules", **SCHEDULE)["id"])
    )
    path = filled(template, id) + ("?job=echo" if template == "/v1/batches" else "")
    headers, together = {"Idempotency-Key": str(uuid.uuid4())}, threading.Barrier(50)
    before = len(client.items(filled(listing, id)))

    def create(_):
        together.wait(30)
        return client.post(path, json=body, headers=headers)

    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(create, range(50)))
    [(status, _)] = {(reply.status_code, reply.text) for reply in replies}
    assert status in (201, 202)
    assert sum("idempotent-replayed" in reply.headers for reply in replies) == 49
    assert len(client.items(filled(listing, id))) == before + 1


def test_a_replay_outlives_its_job_and_a_key_fits_one_request_of_one_partner(duely, api):
    def create(client, **fields):
        return client.post("/v1/schedules", json=SCHEDULE | fields, headers={"Idempotency-Key": "k"})

    other = duely.partner()
    for client in (api, other):
        client.create("/v1/jobs", name="echo", handler="echo")
    first = create(api).json()
    assert create(other).json()["id"] != first["id"]
    assert create(api, payload=1).json()["detail"].startswith("Idempotency-Key: ")
    api.call("DELETE", "/v1/jobs/echo", cascade=True)
    assert (create(api).status_code, create(api).json()) == (201, first)
