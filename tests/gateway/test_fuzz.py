"""Every operation of the OpenAPI document, given its examples, generated input and awkward values."""

import copy
import itertools
import json
from urllib.parse import unquote_to_bytes

import hypothesis
import pytest
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.processes import Up
from tests.support.receiver import Receiver
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
AWKWARD_JSON = [r'"a\u0000b"', r'"a\ud800b"', r'{"\u0000\udfff":1}', "2147483648", "-" + "9" * 30, "1e400", "9" * 5000]
EXTREME_TIMES = ['"9999-12-31T23:59:59-23:59"', '"0001-01-01T00:00:00+23:59"', '"P99999999999999999999D"']
AWKWARD_IN_URLS = ["a%00b", "a%ED%A0%80b", "2147483648", "-" + "9" * 30, "9" * 5000, "9999-12-31T23:59:59-23:59"]


@pytest.fixture(scope="module")
def fenced(postgres, tmp_path_factory):
    """A Duely with no mail server, whose every call goes to one receiver."""
    with Receiver() as receiver:
        settings = {"DUELY_HANDLERS": "tests.gateway.loopback_only", "ONLY_URL": receiver.url("/only")}
        with Up(tmp_path_factory.mktemp("fuzz"), postgres.new_database(), **settings) as up:
            api = up.partner()
            api.create("/v1/jobs", name="probe", http={"url": receiver.url("/elsewhere")})
            api.create("/v1/runs", job="probe")
            wait_for(lambda: receiver.calls)
            assert receiver.calls[0].path == "/only"
            up.hook, up.document = receiver.url("/hook"), api.read("/openapi.json")
            yield up


def operations(up):
    return [(method.upper(), path, one) for path, item in up.document["paths"].items() for method, one in item.items()]


def stage(up, method, path):
    """A new partner's client (or the operator's), and real values for the parameters of this path."""
    api, kind = up.partner(), path.split("/")[2]
    if kind == "admin":
        return up.admin, {"id": api.id, "key_id": up.admin.items(f"/v1/admin/partners/{api.id}/keys")[0]["id"]}
    if (method, path) != ("POST", "/v1/jobs"):
        target = {"http": {"url": up.hook}} if path == "/v1/jobs/{job}/preview" else {"handler": "echo"}
        api.create("/v1/jobs", name="checkout", **target)
    real = {"job": "checkout", "nominal_at": "2090-01-31T09:00:00Z", "start": "2090-02-01T00:00:00Z"}
    if "{id}" not in path:
        return api, real
    if kind == "schedules":
        made = api.create("/v1/schedules", job="checkout", recurrence={"every": "P1M"}, start_at=real["nominal_at"])
    elif kind == "keys":
        made = api.create("/v1/keys", role="read")
    elif kind == "batches":
        hold = path.endswith("/approve")
        made = api.call("POST", "/v1/batches", [{"a": 1}], job="checkout", hold=hold)
        api.until(f"/v1/batches/{made['id']}", "held" if hold else "done")
    else:
        made = api.create("/v1/subscriptions", events=["run.*"], webhook={"url": up.hook})
        if kind != "subscriptions":
            made = api.create("/v1/runs", job="checkout")
        if kind == "deliveries":
            wait_for(lambda: api.items("/v1/deliveries"))
            made = api.items("/v1/deliveries")[0]
    return api, real | {"id": made["id"]}


def with_urls(value, url):
    if isinstance(value, dict):
        return {k: url if k.endswith("url") and isinstance(v, str) else with_urls(v, url) for k, v in value.items()}
    return value


def choices(up, schema):
    if "$ref" in schema:
        return choices(up, up.document["components"]["schemas"][schema["$ref"].rsplit("/", 1)[1]])
    options = schema.get("anyOf") or schema.get("oneOf")
    return [one for option in options for one in choices(up, option)] if options else [schema]


def body_of(up, operation):
    content = operation.get("requestBody", {}).get("content", {})
    return choices(up, content["application/json"]["schema"])[0] if list(content) == ["application/json"] else {}


def examples_of(body):
    """The body's own, or else one made of its fields' examples, as "Try it out" makes it."""
    fields = body.get("properties", {})
    return body.get("examples") or [{name: one["examples"][0] for name, one in fields.items() if "examples" in one}]


def places(up, schema):
    """The path to each field, however deep."""
    for one in choices(up, schema):
        inner = {0: one["items"]} if "items" in one else one.get("properties", {})
        if isinstance(one.get("additionalProperties"), dict):
            inner = {"X-Note": one["additionalProperties"]}
        for key, field in inner.items():
            yield (key,)
            yield from ((key, *rest) for rest in places(up, field))


def put(body, place, value):
    if not place:
        return value
    if place[0] == 0:
        return [put(body[0] if body else None, place[1:], value)]
    # A recurrence has one rule, and a second would be refused before its value was read.
    body = {} if not body or "cron" in body else body
    return body | {place[0]: put(body.get(place[0]), place[1:], value)}


def fuzz(up, operation):
    api, real = stage(up, operation.method.upper(), operation.path)
    statuses = set()
    valid, invalid = (operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

    @hypothesis.seed(7)
    @hypothesis.settings(
        max_examples=12,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(valid | invalid)
    def run(case):
        if case.meta.generation.mode.is_positive:
            for part in (case.path_parameters, case.query, case.body):
                if isinstance(part, dict):
                    part.update({name: real[name] for name in real.keys() & part.keys()})
        case.body = with_urls(case.body, up.hook)
        headers = {"Authorization": f"Bearer {api.key}"}
        reply = case.call(base_url=up.url, headers=headers, proxies={"http": ""}, timeout=60)
        statuses.add(reply.status_code)
        case.validate_response(reply, checks=CHECKS)

    run()
    return statuses


def test_generated_requests_get_no_5xx_and_no_reply_that_breaks_the_schema(fenced):
    document = copy.deepcopy(fenced.document)
    # Or half of the invalid requests would only lack their key.
    for item in document["paths"].values():
        for operation in item.values():
            del operation["security"]
    schema = schemathesis.openapi.from_dict(document)
    seen = {(method, path): fuzz(fenced, schema[path][method]) for method, path, _ in operations(fenced)}
    assert not [name for name, statuses in seen.items() if statuses & {401, 403}]
    assert sum(min(statuses) < 300 for statuses in seen.values()) > len(seen) / 2, seen


def test_each_body_has_examples_that_work_as_they_stand(fenced):
    faults = []
    for method, path, operation in operations(fenced):
        body = body_of(fenced, operation)
        for example in examples_of(body) if body else []:
            api, real = stage(fenced, method, path)
            reply = api.request(method, path.format(**real), json=example)
            # The staged run is soon done, and can then no longer be moved.
            if not (reply.is_success or (reply.status_code == 409 and path.startswith("/v1/runs/{id}"))):
                faults.append(f"{method} {path} {example}: {reply.text}")
    assert not faults, "\n".join(faults)


def test_an_awkward_value_in_any_field_is_refused_or_kept_faithfully(fenced):
    faults, kept, numbers = [], 0, itertools.count()
    for method, path, operation in operations(fenced):
        api, real = stage(fenced, method, path)
        body = body_of(fenced, operation)
        example = with_urls(examples_of(body)[-1], fenced.hook)
        for place, text in itertools.product(places(fenced, body), AWKWARD_JSON + EXTREME_TIMES):
            base = example | {key: f"n{next(numbers)}" for key in ("name", "external_id") if key in example}
            content = json.dumps(put(base, place, "@@")).replace('"@@"', text)
            reply = api.request(method, path.format(**real), content=content)
            shown = reply.is_success and len(place) == 1 and f'"{place[0]}":' in reply.text and text in AWKWARD_JSON
            kept += shown
            if reply.is_server_error or (shown and f'"{place[0]}":{text}' not in reply.text):
                faults.append(f"{method} {path} {place} {text[:40]}: {reply.text[:200]}")
        for parameter, text in itertools.product(operation.get("parameters", []), AWKWARD_IN_URLS):
            name, where = parameter["name"], parameter["in"]
            target = path.format(**real | {name: text}) + (f"?{name}={text}" if where == "query" else "")
            headers = {name: unquote_to_bytes(text).replace(b"\0", b"")} if where == "header" else {}
            reply = api.request(method, target, json=example or None, headers=headers)
            if reply.is_server_error or (reply.is_success and "%00" in target):
                faults.append(f"{method} {path} {name} {text[:40]}: {reply.text[:200]}")
    assert not faults, "\n".join(faults)
    assert kept >= len(AWKWARD_JSON)
