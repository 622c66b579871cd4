"""The client's TypedDicts against the OpenAPI document."""

from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest

from duely import inputs, results

# Each TypedDict's schemas or query, where the name differs, and the fields that its methods take as other arguments.
RESULTS = {
    "Event": "CloudEvent",
    "IncomingCall": "RunCall",
    "Schedule": "SavedSchedule",
    "Imported": "Schedules",
    "SentTest": "Trial",
}
BODIES = {
    "JobOptions": ("NewJob", "name"),
    "Timing": ("PreviewRequest", "recurrence", "after", "count", "runs_before"),
    "PreviewOptions": ("PreviewRequest", "recurrence"),
    "ScheduleSettings": ("NewSchedule", "job", "recurrence", "runs_before"),
    "ImportOptions": ("NewSchedules", "schedules", "on_conflict"),
    "ScheduleOptions": ("NewSchedule", "job", "recurrence"),
    "Override": ("NewOverride", "skip"),
    "Resolution": ("Resolution", "outcome"),
    "RunOptions": ("NewOneOff", "job", "payload"),
    "RetryOptions": ("RetryRequest",),
    "ReportOptions": ("NewReport", "outcome", "try"),
    "HeartbeatOptions": ("Heartbeat",),
    "RunResolution": ("NamedResolution", "by"),
    "SubscriptionOptions": ("NewSubscription", "events"),
    "SubscriptionChanges": ("SubscriptionEdit",),
    "KeyOptions": ("OperatorsNewKey", "name"),
    "PartnerOptions": ("NewPartner", "name"),
    "PartnerChanges": ("PartnerEdit",),
}
QUERIES = {
    "RunFilter": ("/v1/runs", "get", "limit", "cursor", "include", "format", "delimiter"),
    "AuditFilter": ("/v1/audit", "get", "limit", "cursor", "format", "delimiter"),
    "UploadOptions": ("/v1/batches", "post", "job", "label"),
}
JSON_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object", type(None): "null"}


@pytest.fixture(scope="module")
def document(duely):
    return duely.admin.read("/openapi.json")


def typed_dicts(module):
    found = {name: kind for name, kind in vars(module).items() if is_typeddict(kind)}
    return {name: get_type_hints(kind) for name, kind in found.items() if kind.__module__.startswith(module.__name__)}


def properties(document, name, side):
    schemas = document["components"]["schemas"]
    return (schemas.get(name) or schemas[f"{name}-{side}"])["properties"]


def typed_as(hint):
    """The JSON types that a hint allows, with a Literal's values in place of `string`."""
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        return {one for part in get_args(hint) for one in typed_as(part)}
    if origin is Literal:
        return set(get_args(hint))
    return set() if hint is Any else {"object" if is_typeddict(hint) else JSON_TYPES.get(origin or hint, "number")}


def described_as(schema):
    if "anyOf" in schema:
        return {one for part in schema["anyOf"] for one in described_as(part)}
    if "$ref" in schema:
        return {"object"}
    if isinstance(schema.get("type"), list):
        return set(schema["type"])
    return set(schema.get("enum") or filter(None, [schema.get("const") or schema.get("type")]))


def test_results_have_the_fields_and_types_of_the_document(document):
    for name, hints in typed_dicts(results).items():
        described = {k: described_as(v) for k, v in properties(document, RESULTS.get(name, name), "Output").items()}
        if name == "IncomingCall":
            described["type"] |= described_as(properties(document, "ReconcileCall", "Output")["type"])
        if name == "EventData":  # which leaves a field out, and never sends null
            described = {field: kinds - {"null"} for field, kinds in described.items()}
        if name == "Event":  # so that a new type of event breaks nobody's types
            described["type"] = {"string"}
        assert {field: typed_as(hint) for field, hint in hints.items()} == described, name


def test_inputs_have_the_fields_of_the_document(document):
    for name, hints in typed_dicts(inputs).items():
        if name in QUERIES:
            path, method, *others = QUERIES[name]
            parameters = document["paths"][path][method]["parameters"]
            described = {one["name"] for one in parameters if one["in"] == "query"}
        else:
            schema, *others = BODIES.get(name, (name,))
            described = set(properties(document, schema, "Input"))
        assert {"from" if field == "since" else field for field in [*hints, *others]} == described, name
