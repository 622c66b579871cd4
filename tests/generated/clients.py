"""Clients that are generated from the OpenAPI document, against a real Duely. `make client-test` runs this."""

import json
import re
import subprocess
from datetime import UTC, datetime

import pytest

from tests.generated import tools
from tests.support.processes import ROOT, environment
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def document(duely, tmp_path_factory):
    path = tmp_path_factory.mktemp("document") / "openapi.json"
    path.write_bytes(duely.admin.get("/openapi.json").content)
    return path


@pytest.fixture(scope="module", params=[tools.build_typescript, tools.build_go], ids=["typescript", "go"])
def program(request, document, tmp_path_factory):
    return request.param(document, tmp_path_factory.mktemp("shop"))


@pytest.fixture
def step(program, duely, api):
    """Runs one step of the program. Returns what it printed, or with `fails` its error."""

    def run(name, argument="", body=b"", fails=False, **settings):
        env = environment(DUELY_URL=duely.url, DUELY_KEY=api.key, **settings)
        ran = subprocess.run([*program, name, argument], env=env, input=body, capture_output=True)
        assert bool(ran.returncode) == fails, ran.stderr.decode()
        return (ran.stderr if fails else ran.stdout).decode().strip()

    return run


def changed(before, after):
    return {
        name: value for name, value in after.items() if value != before[name] and name not in ("etag", "updated_at")
    }


def test_redocly_finds_no_error(document):
    report = tools.run(document.parent, tools.node_modules() / ".bin/redocly", "lint", document, "--format", "json")
    assert {problem["ruleId"] for problem in json.loads(report)["problems"]} <= {"info-license"}


def test_an_edit_of_a_schedule_changes_only_what_it_sets_and_can_clear_a_field(step, api):
    id = step("create")
    made = api.read(f"/v1/schedules/{id}")
    assert (made["state"], made["max_runs"], made["calendar"]["holidays"]) == ("paused", 12, "GB-ENG")
    for name, price in (("price", "12.00"), ("bulk", "14.00")):
        step(name, id)
        assert changed(made, api.read(f"/v1/schedules/{id}")) == {"payload": {"price": price}}
    step("clear", id)
    cleared = api.read(f"/v1/schedules/{id}")
    assert (cleared["state"], cleared["max_runs"], cleared["end_at"]) == ("paused", None, made["end_at"])


def test_an_edit_of_a_job_changes_only_what_it_sets(step, api, receiver):
    api.create("/v1/jobs", name="pay", http={"url": receiver.url("/pay")}, wait={}, declines={}, calls_per_second=3)
    made = api.read("/v1/jobs/pay")
    step("edit-job", "pay")
    assert changed(made, api.read("/v1/jobs/pay")) == {"concurrency": 7}


def test_a_filter_in_an_optional_body_reaches_duely(step, api):
    api.create("/v1/jobs", name="pay", handler="echo")
    api.call("POST", "/v1/jobs/pay/pause")
    for name in ("kept", "unwanted"):
        api.call("POST", "/v1/runs", {"job": "pay", "external_id": name})
    step("cancel", "unwanted")
    assert [run["external_id"] for run in api.items("/v1/runs", state="cancelled")] == ["unwanted"]


def test_a_call_is_verified_and_an_altered_or_late_one_or_a_check_is_refused(step, api, receiver):
    def first_call(name, path="/pay", answer=None, **fields):
        http = {"url": receiver.url(f"/{name}/pay", answer), "reconcile_url": receiver.url(f"/{name}/check")}
        job = api.create("/v1/jobs", name=name, http=http, **fields)
        api.call("POST", "/v1/runs", {"job": name, "payload": {"price": "12.00 €"}})
        wait_for(lambda: receiver.calls_to(f"/{name}{path}"))
        return receiver.calls_to(f"/{name}{path}")[0], job["signing_secret"]

    def verify(call, secret, body=None, fails=True):
        headers = json.dumps({name.lower(): value for name, value in call.headers.items()})
        return step("verify", headers, body or call.body, fails, SIGNING_SECRET=secret)

    call, secret = first_call("prompt", timeout="PT1M")
    assert verify(call, secret, fails=False) == call.json["run_id"]
    assert "signature" in verify(call, secret, call.body.replace(b"12.00", b"99.00")).lower()

    call, secret = first_call("late", timeout="PT1S")
    wait_for(lambda: datetime.now(UTC) > datetime.fromisoformat(call.json["deadline"]))
    assert re.search(r"(?m)(Error:|\d) past its deadline$", verify(call, secret))

    call, secret = first_call("broken", "/check", lambda call: call.reply(500), timeout="PT1S")
    assert re.search(r"(?m)(Error:|\d) not a run$", verify(call, secret))


def test_the_manuals_examples_are_parts_of_these_programs():
    page = (ROOT / "doc/other-languages.md").read_text()
    for language, program in (("ts", "typescript/shop.ts"), ("go", "go/shop.go")):
        source = " ".join((tools.HERE / program).read_text().split())
        parts = [part for block in re.findall(rf"(?s)```{language}\n(.*?)```", page) for part in block.split("\n\n")]
        assert parts
        assert [part for part in parts if " ".join(part.split()) not in source] == []
