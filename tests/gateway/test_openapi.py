import json
import re

import httpx
import pytest
from fastapi import FastAPI
from playwright.sync_api import expect, sync_playwright
from pydantic import create_model

from duely_gateway.proxy.openapi_merge import merge
from tests.support.browsers import find_chromium


def part(path, kind):
    inner, same = create_model("Inner", value=kind), create_model("Same", value=int)
    app = FastAPI()

    @app.post(path, operation_id="create")
    def create(body: create_model("Outer", inner=inner, same=same)): ...

    return app.openapi()


def test_schemas_that_share_a_name_keep_their_meaning():
    merged = merge({"runner": part("/v1/jobs", int), "batch": part("/v1/batches", str)}, "")
    schemas = merged["components"]["schemas"]
    assert sorted(schemas) == ["BatchInner", "BatchOuter", "Inner", "Outer", "Same"]

    def follow(schema):
        return schemas[schema["$ref"].rsplit("/", 1)[1]]

    for path, kind, name in (("/v1/jobs", "integer", "create"), ("/v1/batches", "string", "batch_create")):
        operation = merged["paths"][path]["post"]
        outer = follow(operation["requestBody"]["content"]["application/json"]["schema"])
        assert follow(outer["properties"]["inner"])["properties"]["value"]["type"] == kind
        assert (operation["operationId"], list(operation["responses"])) == (name, ["200"])


def test_the_document_leaves_out_a_service_that_is_down_and_unforwarded_paths(gateway, behind):
    served = part("/v1/jobs", int)
    served["paths"] |= part("/internal/jobs", int)["paths"]
    behind.on_call = lambda call: call.answer(body=json.dumps(served).encode())
    document = httpx.get(f"{gateway.url}/openapi.json", trust_env=False, timeout=60).json()
    assert [path for path in document["paths"] if not re.search("admin|keys|audit", path)] == ["/v1/jobs", "/v1/me"]
    assert "not answering: notifier." in document["info"]["description"]


def test_the_document_holds_every_service_and_each_operation_names_its_kind_of_key(api):
    text = api.get("/openapi.json").text
    document = json.loads(text)
    resources = {"admin", "me", "keys", "audit", "jobs", "runs", "schedules", "subscriptions", "deliveries", "batches"}
    assert {path.split("/")[2] for path in document["paths"]} == resources
    assert "ValidationError" not in text
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', text)) <= set(document["components"]["schemas"])
    for path, operations in document["paths"].items():
        scheme = "AdminToken" if path.startswith("/v1/admin/") else "PartnerKey"
        assert [one["security"] for one in operations.values()] == [[{scheme: []}]] * len(operations), path


def test_the_document_has_the_names_and_error_shapes_that_a_client_generator_needs(api):
    document = api.read("/openapi.json")
    routes = [operation for item in document["paths"].values() for operation in item.values()]
    operations = routes + [item["post"] for item in document["webhooks"].values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    assert [one["operationId"] for one in operations if not (one.get("summary") and one.get("description"))] == []
    assert [name for name in document["components"]["schemas"] if not re.fullmatch("[A-Z][A-Za-z0-9]+", name)] == []
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for operation in routes:
        assert operation["responses"]["4XX"]["content"] == operation["responses"]["5XX"]["content"] == problem


def optional_fields_of_requests(document):
    """Each as (schema.field, its schema)."""
    schemas = document["components"]["schemas"]
    names = []
    unread = [operation.get("requestBody") for item in document["paths"].values() for operation in item.values()]
    while unread:
        for name in re.findall(r"#/components/schemas/(\w+)", json.dumps(unread.pop())):
            if name not in names:
                names.append(name)
                unread.append(schemas[name])
    return {
        f"{name}.{key}": field
        for name in names
        for key, field in schemas[name].get("properties", {}).items()
        if key not in schemas[name].get("required", [])
    }


def test_a_generated_client_can_leave_out_every_optional_field_of_a_request(api):
    fields = optional_fields_of_requests(api.read("/openapi.json"))
    edits = {"ScheduleChanges.max_runs", "JobChanges.wait", "SubscriptionEdit.job", "PartnerEdit.requests_per_second"}
    assert set(fields) >= {*edits, "NewSchedule.end_at", "BusinessDays.holidays", "Http.reconcile_url"}
    assert [name for name, field in fields.items() if field.get("x-omitempty") is not True] == []
    assert [name for name, field in fields.items() if "default" in field] == []


def test_a_requests_defaults_stay_readable(api):
    fields = optional_fields_of_requests(api.read("/openapi.json"))
    assert fields["NewSchedule.timezone"]["description"] == 'An IANA zone. The default is `"UTC"`.'
    assert fields["Resolution.retry"]["examples"] == [False]
    assert "default" not in fields["ScheduleChanges.timezone"]["description"]


def test_an_example_that_looks_like_a_schema_is_left_as_it_is():
    served = part("/v1/jobs", int)
    example = {"payload_schema": {"$ref": "#/$defs/a", "properties": {"amount": {"default": 1}}}}
    served["components"]["schemas"]["Outer"]["examples"] = [example]
    assert merge({"runner": served}, "")["components"]["schemas"]["Outer"]["examples"] == [example]


def test_the_document_names_its_server_and_says_that_duelys_calls_carry_no_key(api):
    document = api.read("/openapi.json")
    assert document["servers"] == [{"url": "/"}]
    assert {name: item["post"]["security"] for name, item in document["webhooks"].items()} == {
        "run": [],
        "reconcile": [],
        "event": [],
    }


@pytest.mark.long
def test_the_docs_page_creates_a_schedule_with_no_outside_request(duely, api):
    outside = []

    def keep_inside(route):
        if route.request.url.startswith(f"{duely.url}/"):
            return route.continue_()
        outside.append(route.request.url)
        return route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()
        page.route("**/*", keep_inside)
        page.goto(duely.url + "/docs")
        page.locator("button.authorize").click()
        form = page.locator(".auth-container", has_text="PartnerKey")
        form.locator("input").fill(api.key)
        form.locator("button.authorize").click()
        form.locator("button.btn-done").click()
        for name in ("Jobs-create_job", "Schedules-create_schedule"):
            operation = page.locator(f"#operations-{name}")
            operation.locator(".opblock-summary-control").click()
            operation.get_by_role("button", name="Try it out").click()
            operation.get_by_role("button", name="Execute").click()
            status = operation.locator(".live-responses-table tbody .response-col_status")
            expect(status).to_have_text("201", timeout=30_000)
        [schedule] = api.items("/v1/schedules")
        assert (schedule["job"], schedule["recurrence"]) == ("checkout", {"cron": "0 9 L * *"})
        expect(operation.locator(".live-responses-table")).to_contain_text(schedule["id"], timeout=30_000)
        operation.get_by_role("button", name="Cancel").click()
        operation.locator(".opblock-section-request-body").get_by_role("tab", name="Schema").click()
        operation.locator(".opblock-section-request-body").get_by_role("button", name="timezone", exact=True).click()
        expect(operation).to_contain_text('An IANA zone. The default is "UTC".', timeout=30_000)
        expect(page.locator(".errors-wrapper")).to_have_count(0, timeout=30_000)
        # Swagger UI hides the validator's badge on loopback whatever it is told, so ask for the setting.
        assert page.evaluate("ui.getConfigs().validatorUrl") is None
    assert outside == []
