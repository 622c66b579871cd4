"""`duely apply` and `duely export`."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.lossy_proxy import LossyProxy, pass_on, refuse
from tests.support.processes import ROOT
from tests.support.waiting import wait_for

KINDS = ("jobs", "schedules", "subscriptions")
RENT = {"name": "rent", "handler": "echo"}
MONTHLY = {"external_id": "flat", "job": "rent", "recurrence": {"cron": "0 9 5 * *"}}


@pytest.fixture
def apply(cli):
    def run(*schedules, flags="", jobs=(RENT,), code=0, owner="git", **more):
        content = {"owner": owner, "jobs": jobs, "schedules": schedules, **more}
        Path("duely.yaml").write_text(json.dumps(content, indent=1) + "\n...\n")
        return cli(f"apply -f duely.yaml {flags}", code=code)

    return run


@pytest.fixture
def example(cli, receiver):
    variables = {
        "APP_URL": receiver.url(""),
        "APP_TOKEN": "s3cret-1",
        "SLACK_WEBHOOK_URL": receiver.url("/s3cret-hook"),
    }
    return lambda flags="", **more: cli(f"apply {flags} -f", ROOT / "examples/cronjobs.yaml", **variables | more)


def versions(api):
    return [one["etag"] for kind in KINDS for one in api.items(f"/v1/{kind}")], len(api.items("/v1/audit"))


def schedule(api, name="flat"):
    (found,) = api.items("/v1/schedules", external_id=name)
    return found


def test_the_example_is_applied_once_and_its_export_changes_nothing(cli, api, example):
    empty = versions(api)
    planned = example("--dry-run")
    assert "create schedule nightly-export" in planned.stdout
    assert "warning" not in planned.stderr
    assert versions(api) == empty
    assert example().stdout == planned.stdout
    made = versions(api)
    assert len(made[0]) == 7
    assert (example("--prune").stdout, versions(api)) == ("", made)
    assert '"payload":{"above":19.90}' in api.get("/v1/schedules").text
    for flags in ("", "--owner platform-cronjobs", "--json"):
        exported = cli(f"export {flags}").stdout
        assert "s3cret" not in exported + planned.output
        assert cli("apply -f -", input=exported).stderr == "0 changed, 7 unchanged\n"
    assert versions(api) == made


def test_the_recipe_calls_the_task_and_tells_slack_of_a_failure(api, example, receiver):
    example()
    receiver.url("/tasks/export", lambda call: call.reply(500))
    api.call("POST", f"/v1/schedules/{schedule(api, 'nightly-export')['id']}/trigger")
    wait_for(lambda: receiver.calls_to("/s3cret-hook"))
    (call,) = receiver.calls_to("/tasks/export")
    assert (call.headers["Authorization"], call.json["payload"]["country"]) == ("Bearer s3cret-1", "NO")
    assert "nightly-export" in receiver.calls_to("/s3cret-hook")[0].json["text"]
    assert [run["state"] for run in api.items("/v1/runs", job="export")] == ["failed"]


def test_a_changed_secret_is_shown_without_its_value(api, example, receiver):
    example()
    made = versions(api)
    changed = {"APP_TOKEN": "s3cret-2", "SLACK_WEBHOOK_URL": receiver.url("/s3cret-other")}
    planned = example("--dry-run", **changed)
    assert "edit job export\n  http.headers.Authorization: (changed)\n" in planned.stdout
    assert "edit subscription slack\n  webhook.url: " in planned.stdout
    assert "s3cret" not in planned.output + example("--dry-run --json", **changed).output
    assert versions(api) == made
    assert "4 changed" in example(**changed).stderr
    assert "0 changed" in example(**changed).stderr


def test_every_secret_of_a_job_is_compared_and_none_is_exported(cli, api, apply, receiver):
    def job(n):
        oauth2 = {"token_url": receiver.url("/token"), "client_id": "me", "client_secret": f"s3cret-{n}"}
        http = {"url": receiver.url(f"/pay?key=s3cret-{n}&id={{{{run_id}}}}"), "oauth2": oauth2, "json": {"a": None}}
        return {"name": "pay", "http": http, "signing_secret": "whsec_" + f"s3cret{n}A" * 4}

    assert "s3cret" not in apply(jobs=[job(1)]).output
    assert apply(jobs=[job(1)]).stdout == ""
    assert sorted(apply(jobs=[job(2)]).stdout.splitlines()[1:]) == [
        f"  {name}: (changed)" for name in ("http.oauth2.client_secret", "http.url", "signing_secret")
    ]
    exported = cli("export").stdout
    assert "s3cret" not in exported
    cli("apply -f -", input=exported.replace("client_id: me", "client_id: you"))
    assert api.read("/v1/jobs/pay")["http"]["url"] == job(2)["http"]["url"]
    assert "no value for `(hidden)`" in cli("apply -f -", input=exported.replace("/pay", "/other"), code=3).stderr


def test_an_export_of_what_the_api_made_is_the_identity(cli, api, receiver):
    api.create("/v1/jobs", name="old", handler="echo", wait={}, declines={}, files={"unique_by": ["id"]})
    api.create("/v1/subscriptions", name="all", events=["*"], job="old", webhook={"url": receiver.url("/s3cret")})
    payload = '{ "n": 1e3, "price": 19.90, "zip": "0123", "text": "${HOME}\\u00e9\\n", "none": null }'
    api.post(
        "/v1/schedules",
        content=f'{{"external_id": "7", "job": "old", "recurrence": {{"every": 90}}, "payload": {payload}}}',
    )
    api.create("/v1/schedules", job="old", external_id="once", recurrence={"at": "2020-01-01"})
    api.create("/v1/schedules", job="old", recurrence={"every": "P1D"})
    api.create(
        "/v1/schedules",
        **MONTHLY | {"job": "old"},
        timezone="Asia/Tokyo",
        end_at="2090-01-01",
        calendar={"holidays": "JP"},
    )
    later = {"payload": 2, "recurrence": {"cron": "0 10 5 * *"}, "effective_at": "2080-01-01"}
    api.call("PATCH", f"/v1/schedules/{schedule(api)['id']}", later)
    api.call("PATCH", "/v1/jobs/old", {"name": "new"})
    made, exported = versions(api), cli("export")
    assert "left out 1 of the schedules" in exported.stderr
    assert "n: 1e3\n" in exported.stdout
    assert "s3cret" not in exported.stdout
    assert cli("apply -f -", input=exported.stdout).stdout == ""
    assert versions(api) == made


def test_a_file_with_a_bad_item_changes_nothing_and_names_each(cli, api):
    empty = versions(api)
    Path("bad.yaml").write_text("""\
jobs:
  - {name: rent, handler: echo, payload_schema: {type: object}}
schedules:
  - {external_id: good, job: rent, recurrence: {every: P1D}, payload: {}}
  - external_id: zone
    job: rent
    recurrence: {every: P1D}
    timezone: Europe/Nowhere
  - {external_id: unfit, job: rent, recurrence: {every: P1D}, payload: 7}
  - {external_id: lost, job: rant, recurrence: {every: P1D}}
  - {external_id: typo, job: rent, recurrence: {every: P1D}, max_run: 1}
""")
    faults = re.findall(r"bad.yaml:(\d+): schedule (\w+): (\w+)", cli("apply -f bad.yaml", code=3).stderr)
    assert faults == [
        ("8", "zone", "timezone"),
        ("9", "unfit", "payload"),
        ("10", "lost", "job"),
        ("11", "typo", "max_run"),
    ]
    assert versions(api) == empty


def test_a_payload_and_its_schema_change_together(api, apply):
    for kind, payload in (("string", "7"), ("integer", 7)):
        apply(MONTHLY | {"payload": payload}, jobs=[RENT | {"payload_schema": {"type": kind}}])
        assert schedule(api)["payload"] == payload


def test_a_changed_time_needs_its_warnings_accepted(api, apply):
    counted = MONTHLY | {"recurrence": {"rrule": "FREQ=DAILY;COUNT=9000"}, "start_at": "2020-01-01T09:00"}
    apply(counted)
    made, restarted = versions(api), counted | {"start_at": "2090-01-01T09:00"}
    refused = apply(restarted, jobs=[RENT | {"concurrency": 1}], code=3)
    assert "warning: schedule flat: The rule's COUNT would start again" in refused.stderr
    assert "add --accept count_restarts" in refused.stderr
    assert versions(api) == made
    apply(restarted, flags="--accept count_restarts")
    assert schedule(api)["start_at"] == "2090-01-01T09:00:00"


def test_a_removed_field_returns_to_its_default_but_the_start_stays(api, apply):
    hourly = MONTHLY | {"recurrence": {"every": "PT1H"}}
    more = {"timezone": "Etc/UTC", "on_missed": "all", "labels": {"a": "b"}, "payload": 1, "jitter": 5, "max_runs": 3}
    apply(hourly | more | {"start_at": "2090-01-01T09:10"}, jobs=[RENT | {"timeout": 5, "retry": {"max_attempts": 2}}])
    assert '  timeout: "PT5S" -> "PT30S"\n' in apply(hourly).stdout
    now = schedule(api)
    assert [now[name] for name in more] == ["UTC", "latest", {}, None, "PT0S", None]
    assert (now["start_at"], api.read("/v1/jobs/rent")["retry"]["max_attempts"]) == ("2090-01-01T09:10:00", 20)


def test_a_new_time_does_not_lose_the_first_or_last_order(api, apply):
    bounded = MONTHLY | {"start_at": "2090-01-05T09:00", "end_at": "2090-03-05T09:00"}
    apply(bounded)
    earlier, later = (bounded | {"recurrence": {"cron": f"0 {hour} 5 * *"}} for hour in (8, 10))
    assert "start_at: the new time would move an order across it" in apply(earlier, code=3).stderr
    advised = re.search(r"end_at: .* write (\S+)", apply(later, code=3).stderr)[1]
    moved = later | {"end_at": advised, "timezone": "Europe/London"}
    apply(moved)
    assert len(api.items(f"/v1/schedules/{schedule(api)['id']}/upcoming")) == 3
    assert apply(moved).stdout == ""


def test_what_is_paused_stays_paused(api, apply, receiver):
    hook = {"name": "all", "events": ["*"], "webhook": {"url": receiver.url("")}}
    away = MONTHLY | {"external_id": "away"}
    apply(MONTHLY, away | {"paused_until": "2080-01-01"}, subscriptions=[hook])
    api.call("POST", "/v1/jobs/rent/pause")
    api.call("POST", f"/v1/schedules/{schedule(api)['id']}/pause")
    api.call("PATCH", "/v1/subscriptions/all", {"enabled": False})
    for n, until in enumerate(({}, {"paused_until": None}, {"paused_until": "2070-01-01"}), 1):
        jobs = [RENT | {"concurrency": n} | ({"paused": False} if until else {})]
        hooks = [hook | {"events": ["*"] * n} | ({"enabled": True} if until else {})]
        done = apply(*(one | until | {"payload": n} for one in (MONTHLY, away)), jobs=jobs, subscriptions=hooks)
        assert done.stderr.count("stays paused") == 4
        assert (api.read("/v1/jobs/rent")["paused"], api.read("/v1/subscriptions/all")["enabled"]) == (True, False)
        assert (schedule(api)["state"], schedule(api)["paused_until"]) == ("paused", None)
        assert schedule(api, "away")["paused_until"] == "2080-01-01T00:00:00Z"
    apply(away | {"paused_until": "2085-01-01"})
    assert schedule(api, "away")["paused_until"] == "2085-01-01T00:00:00Z"


def test_an_order_that_has_run_is_not_repeated_unasked(api, apply):
    once = MONTHLY | {"recurrence": {"at": datetime.now(UTC).date().isoformat()}}
    assert "--accept runs_now" in apply(once, code=3).stderr
    apply(once, flags="--accept runs_now")
    api.until(f"/v1/schedules/{schedule(api)['id']}", "done")
    assert apply(once).stdout == ""
    assert "--accept was_done" in apply(MONTHLY, code=3).stderr
    api.call("DELETE", f"/v1/schedules/{schedule(api)['id']}")
    assert "--accept was_deleted" in apply(MONTHLY, code=3).stderr
    assert api.items("/v1/schedules") == []


def test_prune_deletes_only_the_owners_and_only_for_a_whole_file(cli, api, apply):
    apply(MONTHLY, MONTHLY | {"external_id": "garage"})
    api.create("/v1/schedules", **MONTHLY | {"external_id": "nobodys"})
    apply(MONTHLY | {"external_id": "theirs"}, jobs=[], owner="other")
    made = versions(api)
    assert "belongs to 'git'" in apply(owner="other", code=3).stderr
    assert "garage is no longer in the file" in apply(MONTHLY).stderr
    assert apply(MONTHLY, flags="--prune --dry-run").stdout == "delete schedule garage\n"
    assert "names it" in apply(jobs=[], flags="--prune --yes", code=3).stderr
    assert "--prune would delete it" in apply(MONTHLY, jobs=[], flags="--prune --yes", code=3).stderr
    assert "Delete 2 of the 3" in apply(flags="--prune", code=2).stderr
    for cut, cause in (("", "is empty"), ("jobs: []\n...", "`owner`"), ("owner: git\njobs:\n", "`...`")):
        assert cause in cli("apply -f - --prune --yes", input=cut, code=2).stderr
    assert versions(api) == made
    apply(MONTHLY, flags="--prune")
    assert {one["external_id"] for one in api.items("/v1/schedules")} == {"flat", "nobodys", "theirs"}


def test_a_schedule_follows_a_job_that_is_made_again(api, apply):
    apply(MONTHLY)
    api.call("PATCH", "/v1/jobs/rent", {"name": "former"})
    apply(MONTHLY)
    assert schedule(api)["job_id"] == api.read("/v1/jobs/rent")["id"]


@pytest.mark.parametrize("rest", [[MONTHLY | {"max_runs": 5}], []], ids=["edit", "delete"])
def test_an_edit_made_meanwhile_is_not_overwritten(duely, api, apply, rest):
    other = MONTHLY | {"external_id": "other"}
    apply(MONTHLY, other)
    path = f"/v1/schedules/{schedule(api)['id']}"

    def interfere(request):
        if request.path == path:
            api.call("PATCH", path, {"max_runs": 9})
        pass_on(request)

    with LossyProxy(duely.port) as proxy:
        proxy.faults = [interfere] * 100
        assert "edited" in apply(other, *rest, flags=f"--prune --url {proxy.url}", code=3).stderr
    assert schedule(api)["max_runs"] == 9


def test_an_apply_that_is_cut_short_can_be_run_again(duely, api, apply):
    def fail_schedules(request):
        (refuse(502) if (request.command, request.path) == ("POST", "/v1/schedules") else pass_on)(request)

    with LossyProxy(duely.port) as proxy:
        proxy.faults = [fail_schedules] * 100
        assert "after 1 of 2 changes" in apply(MONTHLY, flags=f"--url {proxy.url}", code=5).stderr
    assert "1 changed, 1 unchanged" in apply(MONTHLY).stderr
    assert schedule(api)["owner"] == "git"


def test_prune_does_not_cancel_the_waiting_runs_of_a_renamed_job_unasked(api, apply):
    apply(MONTHLY, jobs=[RENT | {"paused": True}])
    api.call("POST", f"/v1/schedules/{schedule(api)['id']}/trigger")
    (run,) = wait_for(lambda: api.items("/v1/runs"))
    made = versions(api)
    moved, jobs = MONTHLY | {"job": "lease"}, [RENT | {"name": "lease"}]
    for flags in ("--prune --dry-run", "--prune"):
        refused = apply(moved, jobs=jobs, flags=flags, code=3).stderr
        assert run["id"] in refused
        assert "--accept ends_runs" in refused
    assert versions(api) == made
    # A run of a schedule that goes too is meant to end.
    apply(jobs=[], flags="--prune --dry-run")
    apply(moved, jobs=jobs, flags="--prune --accept ends_runs")
    api.until(f"/v1/runs/{run['id']}", "cancelled")


def test_the_difference_hides_a_variables_value_in_the_field_that_it_leaves(cli, receiver):
    def run(**http):
        content = {"jobs": [{"name": "pay", "http": {"url": receiver.url("/pay"), **http}}]}
        return cli("apply -f -", input=json.dumps(content), TOKEN="s3cret").stdout

    run(form={"key": "Bearer ${TOKEN}"})
    assert sorted(run(headers={"Key": "${TOKEN}"}).splitlines()) == [
        "  http.form.key: (hidden) -> null",
        '  http.headers.Key: null -> "${TOKEN}"',
        "edit job pay",
    ]


def test_a_first_or_last_label_is_one_line_of_the_difference(apply):
    apply(MONTHLY)
    assert apply(MONTHLY | {"labels": {"a": "b"}}).stdout == 'edit schedule flat\n  labels.a: null -> "b"\n'
    assert apply(MONTHLY).stdout == 'edit schedule flat\n  labels.a: "b" -> null\n'
