"""The audit log. Its cases are driven by the OpenAPI document, so a new route that changes things fails here."""

import csv
import io
import json
import re
import uuid

import pytest
from msgspec import Raw

from duely_platform.audit.changes import change
from tests.gateway.test_every_route import SCHEDULE
from tests.support.runs import at_rest, in_review_cheaply, start
from tests.support.shop import answer
from tests.support.waiting import wait_for

# They store nothing, or nothing that a person has decided. A dead letter's redrive is in tests/bus,
# and a resume in tests/cli/test_recovery.py.
CHANGE_NOTHING = r".*/(preview|test|object-events|heartbeat|dead-letters/.*|recovery/resume)"
TOKEN = "token-that-must-stay-secret"


def changes(duely, api, shop):
    """Yields each request, and is sent its reply."""
    partner = yield "POST", "/v1/admin/partners", {"name": "audited"}
    yield "PATCH", f"/v1/admin/partners/{partner['id']}", {"name": "renamed"}
    key = yield "POST", f"/v1/admin/partners/{partner['id']}/keys", {}
    yield "DELETE", f"/v1/admin/partners/{partner['id']}/keys/{key['id']}", None
    yield "DELETE", f"/v1/admin/partners/{partner['id']}", None
    key = yield "POST", "/v1/keys", {"role": "read"}
    yield "DELETE", f"/v1/keys/{key['id']}", None

    hook = {"url": shop.receiver.url(f"/hook?token={TOKEN}")}
    path = "/v1/subscriptions/" + (yield "POST", "/v1/subscriptions", {"events": ["run.done"], "webhook": hook})["id"]
    yield "PATCH", path, {"events": ["run.failed"]}
    yield "POST", f"{path}/rotate-secret", None
    subscription = path

    shop.script = [answer(400)]
    http = {"url": shop.url, "reconcile_url": f"{shop.check_url}?token={TOKEN}", "headers": {"Authorization": TOKEN}}
    job = yield "POST", "/v1/jobs", {"name": "echo", "http": http}
    yield "PATCH", "/v1/jobs/echo", {"http": {**http, "headers": {"Authorization": TOKEN + "2"}}}
    yield "POST", "/v1/jobs/echo/rotate-secret", None
    failed = ["/v1/runs/" + (yield "POST", "/v1/runs", {"job": "echo"})["id"], start(api, "echo")]
    for path in failed:
        at_rest(api, path)
    batch = api.call("POST", "/v1/batches", [1], job="echo")["id"]
    api.until(f"/v1/batches/{batch}", "done")
    delivery = wait_for(lambda: api.items("/v1/deliveries", state="delivered"))[0]
    yield "POST", f"/v1/deliveries/{delivery['id']}/retry", None
    other = wait_for(lambda: [d for d in api.items("/v1/deliveries", state="delivered") if d["id"] != delivery["id"]])[
        0
    ]
    duely.query(f"UPDATE notifier.deliveries SET state = 'failed' WHERE id = '{other['id']}'")
    yield "POST", "/v1/deliveries/retry", {}
    yield "DELETE", subscription, None
    yield "POST", "/v1/jobs/echo/pause", None
    yield "POST", f"{failed[0]}/retry", None
    yield "POST", "/v1/runs/retry", {"job": "echo"}
    yield "POST", f"{failed[0]}/cancel", None
    yield "POST", "/v1/runs/cancel", {"job": "echo"}
    doubts = in_review_cheaply(duely, job, 6)
    yield "POST", f"/v1/runs/{doubts[0]}/resolve", {"outcome": "applied"}
    yield "POST", "/v1/runs/resolve", {"items": [{"id": id, "outcome": "applied"} for id in doubts[1:3]]}
    yield "POST", f"/v1/runs/{doubts[3]}/report", {"outcome": "applied"}
    yield "POST", f"/v1/runs/{doubts[4]}/reconcile", None
    yield "POST", "/v1/runs/reconcile", {"job": "echo"}
    (in_line,) = in_review_cheaply(duely, job, 1, state="'scheduled'", unsettled="false", ready_at="now()")
    yield "POST", "/v1/runs/decide", {"action": "cancel", "items": [{"id": in_line}]}

    yield "POST", f"/v1/batches/{batch}/redrive", None
    path = "/v1/batches/" + (yield "POST", "/v1/batches?job=echo&hold=true", [2])["id"]
    api.until(path, "held")
    yield "POST", f"{path}/approve", {"accept": ["job_paused"]}
    yield "POST", f"{path}/cancel", None

    path = "/v1/schedules/" + (yield "POST", "/v1/schedules", SCHEDULE)["id"]
    yield "POST", "/v1/schedules/bulk", {"schedules": [SCHEDULE] * 2}
    yield "PATCH", path, {"payload": 2}
    yield "PUT", f"{path}/overrides/2090-01-01T09:00:00Z", {"skip": True}
    yield "DELETE", f"{path}/overrides/2090-01-01T09:00:00Z", None
    api.call("POST", f"{path}/pause", {"from": "2091-01-01"})
    yield "DELETE", f"{path}/pauses/2091-01-01", None
    yield "POST", f"{path}/trigger", None
    yield "DELETE", path, None
    path = "/v1/schedules/" + api.create("/v1/schedules", job="echo", recurrence={"every": 1})["id"]
    yield "POST", f"{path}/pause", None
    wait_for(lambda: [one for one in api.items(f"{path}/occurrences") if not one["run_id"]])
    yield "POST", f"{path}/resume", None
    yield "POST", f"{path}/backfill", {"from": "2020-01-01", "until": api.read(path)["next_at"]}
    yield "POST", "/v1/jobs/echo/resume", None
    api.create("/v1/jobs", name="unused", handler="noop")
    yield "DELETE", "/v1/jobs/unused", None


def test_every_change_has_one_entry_a_repeat_has_none_and_none_holds_a_secret(duely, api, shop):
    paths = api.read("/openapi.json")["paths"]
    templates = {(method.upper(), path): spec for path, methods in paths.items() for method, spec in methods.items()}
    left = {one for one in templates if one[0] != "GET" and not re.fullmatch(CHANGE_NOTHING, one[1])}
    story, reply, secrets, key_id = changes(duely, api, shop), None, [TOKEN, api.key], api.read("/v1/me")["key_id"]
    with pytest.raises(StopIteration):
        while True:
            method, path, body = story.send(reply)
            fits = [
                t
                for m, t in templates
                if m == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", t), path.split("?")[0])
            ]
            template = min(fits, key=lambda one: one.count("{"))
            client, log = (duely.admin, "/v1/admin/audit") if "/admin/" in path else (api, "/v1/audit")
            headers = {"X-Request-Id": (id := str(uuid.uuid4())), "Idempotency-Key": id}
            sent = client.request(method, path, json=body, headers=headers)
            assert sent.is_success, (path, sent.text)
            # The others do their work again.
            if not re.search("rotate-secret|/retry", path):
                client.request(method, path, json=body, headers=headers)
            entries = [one for one in client.read(log, limit=20)["items"] if one["request_id"] == id]
            assert [one["key_id"] for one in entries] == [key_id if client is api else None], (method, path, entries)
            reply = sent.json() if sent.content else None
            secrets += [reply[name] for name in ("api_key", "signing_secret") if name in (reply or ())]
            left.discard((method, template))
    assert left == set()
    whole = json.dumps([api.items("/v1/audit"), duely.admin.items("/v1/admin/audit")])
    assert (len(secrets), [secret for secret in secrets if secret in whole]) == (9, [])


def test_the_log_says_who_changed_a_price(duely, api):
    api.create("/v1/jobs", name="echo", handler="echo")
    id = api.create("/v1/schedules", **SCHEDULE, payload={"price": 10})["id"]
    clerk = duely.with_role(api, "operate", name="Zoë, billing")
    clerk.patch(f"/v1/schedules/{id}", content='{"payload": {"price": 19.90}}').raise_for_status()
    reader = duely.with_role(api, "read")
    edit, made = reader.items("/v1/audit", subject=id)
    assert (edit["action"], edit["key_name"], made["action"]) == ("schedule.edit", "Zoë, billing", "schedule.create")
    assert (edit["before"], edit["after"]) == ({"payload": {"price": 10}}, {"payload": {"price": 19.9}})
    assert "19.90" in reader.get("/v1/audit").text
    assert reader.items("/v1/audit", key_id=clerk.key_id) == [edit]
    assert reader.items("/v1/audit", **{"from": edit["at"], "until": edit["at"]}) == [edit]
    assert duely.partner().items("/v1/audit", subject=id) == []


def test_the_services_entries_are_one_list_in_pages_and_as_csv(duely, api):
    named = duely.with_role(api, "admin", name="=cmd|' /C calc'!A0")
    for number in range(3):
        named.create("/v1/jobs", name=f"echo{number or ''}", handler="echo")
        named.create("/v1/schedules", **SCHEDULE)
        named.create("/v1/keys", role="read")
    whole, paged, cursor = api.items("/v1/audit"), [], {}
    assert [one["action"] for one in whole] == [*["key.create", "schedule.create", "job.create"] * 3, "key.create"]
    while cursor.get("cursor", True):
        page = api.read("/v1/audit", limit=2, **cursor)
        paged, cursor = paged + page["items"], {"cursor": page["next_cursor"]}
    assert paged == whole
    rows = list(csv.DictReader(io.StringIO(api.get("/v1/audit?format=csv").content.decode("utf-8-sig"))))
    assert [(row["id"], json.loads(row["after"])) for row in rows] == [(one["id"], one["after"]) for one in whole]
    assert rows[0]["key_name"] == "'=cmd|' /C calc'!A0"


def test_large_entries_of_one_service_hide_none_of_anothers(duely, api):
    for schema, size in (("runner", 300_000), ("batch", 1)):
        duely.query(f"""
            INSERT INTO {schema}.audit (id, owner, at, action, is_part, after)
            SELECT gen_random_uuid(), '{api.id}', now() - n * interval '1 day', 'x.y', false,
                json_build_object('a', repeat('a', {size}))
            FROM generate_series(1, 12) AS n""")
    times = [one["at"] for one in api.items("/v1/audit")]
    assert (len(set(times)), times) == (24, sorted(times, reverse=True))


def test_the_log_is_not_shown_with_a_part_missing(gateway, behind):
    behind.on_call = lambda call: call.answer(body=b"[]")
    assert "notifier" in gateway.partner().call("GET", "/v1/audit", expect=503)["detail"]


def test_a_large_value_is_kept_as_its_digest_and_a_change_of_nothing_is_none():
    large = change("schedule.edit", None, {"payload": Raw("1")}, {"payload": Raw(json.dumps("x" * 20_000))})
    assert json.loads(large.after)["payload"].keys() == {"bytes", "sha256"}
    assert change("job.edit", None, {"name": "a", "etag": "1"}, {"name": "a", "etag": "2"}) is None


def test_a_parameter_that_takes_one_value_is_not_given_twice_in_silence(api):
    assert api.get("/v1/jobs?limit=1&limit=2").json()["detail"] == "limit: may be given only once"
