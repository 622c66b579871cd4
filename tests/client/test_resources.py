import re
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import islice
from uuid import uuid4

import pytest
from msgspec import Raw

from duely import ApiError, Client, DuelyError
from duely._connection import Resource
from tests.support.processes import ROOT, environment
from tests.support.runs import hurried, start
from tests.support.waiting import wait_for


def reaches(client, run, state):
    return wait_for(lambda: (now := client.runs.get(run["id"]))["state"] == state and now)


def test_the_example_in_the_manual_runs(duely, api, tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "doc/client.md").read_text(), re.DOTALL)[1]
    (tmp_path / "prices.csv").write_text("item,price\n1,30\n2,28\n")
    env = environment(DUELY_URL=duely.url, DUELY_KEY=api.key)
    printed = subprocess.check_output([sys.executable, "-c", example], env=env, cwd=tmp_path, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*  # (.*)", example)
    assert (tmp_path / "summary.csv").read_text().count("\n") == 3


def test_the_manual_names_every_method(client):
    rows = re.findall(r"(?m)^\| `([a-z_]+)`(?: \(admin token\))? \| (.+) \|$", (ROOT / "doc/client.md").read_text())
    named = {group: set(re.findall(r"`(.+?)`", methods)) for group, methods in rows}
    groups = {name: group for name, group in vars(client).items() if isinstance(group, Resource)}
    assert named == {name: {method for method in dir(group) if method[0] != "_"} for name, group in groups.items()}


def test_importing_duely_loads_neither_the_client_nor_another_package():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import duely, sys; print(*sys.modules)"], text=True
    ).split()
    assert [name for name in loaded if name.startswith(("duely_", "duely.client", "httpx", "standardwebhooks"))] == []


@pytest.mark.parametrize(
    ("url", "key", "cause"),
    [
        ("localhost:8080", "k", "must look like"),
        ("http://me:secret@localhost", "k", "must look like"),
        ("http://localhost:x", "k", "not a URL"),
        ("", "k", "must look like"),
        ("http://a..b", "k", "not a URL"),
        ("http://localhost:80800", "k", "from 1 to 65535"),
        ("http://localhost/v1", "k", "end before /v1"),
        ("http://localhost/console/#/runs", "k", "end before /console"),
        (None, "", "there is no key"),
        (None, "“k”", "not printable ASCII"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, url, key, cause):
    monkeypatch.setenv("DUELY_KEY", "another partner's")
    with pytest.raises(DuelyError, match=cause):
        Client(url, key)


def test_an_error_has_its_status_detail_and_request_id(client):
    with pytest.raises(ApiError) as caught:
        client.jobs.create("pay", handler="noop", concurency=1)
    assert (caught.value.status, caught.value.detail) == (422, "concurency: unknown field")
    assert caught.value.request_id and not caught.value.outcome_unknown
    for key in ("", "ordre-é", "a\nb"):
        with pytest.raises(DuelyError, match=r"^idempotency_key: "):
            client.jobs.create("pay", handler="noop", idempotency_key=key)


def test_numbers_keep_their_digits(client):
    client.jobs.create("echo", handler="echo")
    for payload in ([Decimal("19.990"), 10**30 + 1], Raw(b"[19.990, 1000000000000000000000000000001]")):
        run = reaches(client, client.runs.create("echo", payload), "done")
        assert repr(run["result"]) == "[Decimal('19.990'), 1000000000000000000000000000001]"


def test_an_amount_that_is_not_a_number_is_not_sent_as_null(client):
    client.jobs.create("pay", handler="noop")
    for amount in (float("nan"), float("inf")):
        with pytest.raises(DuelyError, match="NaN or infinity"):
            client.runs.create("pay", {"amount": amount})
    assert list(client.runs.list()) == []


def test_a_filter_that_is_none_does_not_widen_a_change(client):
    client.jobs.create("pay", handler="noop")
    client.jobs.pause("pay")
    run = client.runs.create("pay")
    for change in (client.runs.cancel_matching, client.runs.retry_matching, client.runs.reconcile_matching):
        with pytest.raises(DuelyError, match=r"^external_id: is None"):
            change(job="pay", external_id=None)
    assert client.runs.get(run["id"])["state"] == "scheduled"


def test_text_stays_text_in_a_path_and_a_query(client):
    client.jobs.create("a", handler="noop")
    for name in ("a?b", "a#b", "a%2Fb", "a b+c&state=done", "…", "a\\b"):
        job = client.jobs.create(name, handler="noop")
        schedule = client.schedules.create(name, {"every": "P1Y"}, external_id=name)
        assert client.jobs.get(name)["id"] == job["id"]
        assert [one["id"] for one in client.schedules.list(job=name, external_id=name)] == [schedule["id"]]
        assert client.schedules.totals(job=name, external_id=name) == {"count": 1, "more": False}
    for text in ("..", ".", "", "../.."):
        with pytest.raises(DuelyError, match="is not a name"):
            client.schedules.remove_override(schedule["id"], text)


def test_a_list_fetches_each_page_only_when_it_is_reached(client, proxy, proxied):
    client.jobs.create("pay", handler="noop")
    made = client.schedules.create_many({"job": "pay", "recurrence": {"every": "P1Y"}} for _ in range(130))
    schedules = proxied.schedules.list(job="pay")
    first = list(islice(schedules, 100))
    assert len(proxy.requests) == 1
    assert sorted(one["id"] for one in [*first, *schedules]) == sorted(one["id"] for one in made)


def test_a_job_from_start_to_end(client):
    job = client.jobs.create("pay", handler="noop", timeout=timedelta(seconds=90), retry={"max_delay": Decimal("1.5")})
    assert (job["timeout"], job["retry"]["max_delay"]) == ("PT1M30S", "PT1.5S")
    assert client.jobs.update("pay", name="charge")["id"] == job["id"]
    assert client.jobs.pause("charge")["paused"]
    assert not client.jobs.resume("charge")["paused"]
    assert client.jobs.rotate_secret("charge")["signing_secret"] != job["signing_secret"]
    client.jobs.delete("charge")
    assert list(client.jobs.list()) == []


def test_a_schedule_from_start_to_end(client):
    def coming(**options):
        return [one["due_at"][:13] for one in islice(schedules.upcoming(id, **options), 2)]

    schedules, start = client.schedules, datetime(2040, 1, 1, 9)
    times = schedules.preview({"every": timedelta(hours=36)}, start_at=start, count=2)
    assert [one["due_at"] for one in times] == ["2040-01-01T09:00:00Z", "2040-01-02T21:00:00Z"]
    client.jobs.create("pay", handler="noop")
    id = schedules.create("pay", {"every": timedelta(days=1)}, start_at=start)["id"]
    schedules.skip(id, start.replace(tzinfo=UTC))
    schedules.override(id, "2040-01-02T09:00:00Z", due_at=datetime(2040, 1, 2, 11))
    assert coming() == ["2040-01-02T11", "2040-01-03T09"]
    assert coming(skipped=True) == ["2040-01-01T09", "2040-01-02T11"]
    schedules.remove_override(id, start)
    assert schedules.get(id)["next_at"] == "2040-01-01T09:00:00Z"
    assert schedules.update(id, payload=[1])["payload"] == [1]
    assert schedules.pause(id, until=date(2041, 1, 1))["paused_until"] == "2041-01-01T00:00:00Z"
    assert schedules.resume(id)["state"] == "active"
    schedules.delete(id)
    assert list(schedules.list()) == []

    id = schedules.create("pay", {"every": "P1Y"}, start_at=date(2020, 1, 1))["id"]
    span = {"since": date(2020, 1, 1), "until": date(2021, 1, 1)}
    assert len(schedules.backfill(id, **span, dry_run=True)) == 2
    assert list(schedules.occurrences(id)) == []
    assert len(schedules.backfill(id, **span)) == len(list(schedules.occurrences(id))) == 2


def test_runs_are_reviewed_one_by_one_or_by_filter(client, duely, api, receiver):
    http = {"url": receiver.url("/pay", lambda call: call.reply(500)), "reconcile_url": receiver.url("/check")}
    client.jobs.create("pay", http=http, retry={"max_attempts": 1, "initial_delay": 0})
    runs = client.runs
    first, second = (hurried(duely, api, start(api, "pay")) for _ in range(2))
    assert runs.reconcile(first["id"], by="ops")["decisions"][0]["by"] == "ops"
    reaches(client, first, "needs_review")
    assert runs.resolve(first["id"], "applied", result={"paid": 1})["result"] == {"paid": 1}
    assert runs.reconcile_matching(job="pay") == {"count": 1}
    reaches(client, second, "needs_review")
    (closed,) = runs.resolve_many([{"id": second["id"], "attempt": 1, "outcome": "not_applied"}], by="ops")
    assert closed == {"id": second["id"], "state": "failed", "attempt": 1, "status": 200, "error": None}
    client.jobs.pause("pay")
    assert runs.retry_matching(job="pay") == {"count": 0}
    assert runs.actions(second["id"])["actions"] == next(runs.list_with_actions(state="failed"))["actions"] == ["retry"]
    assert runs.decide_many("retry", [{"id": second["id"], "attempt": 1}])[0]["status"] == 409
    assert runs.totals(state="failed", cause="HTTP 500")["count"] == 1
    assert runs.retry(second["id"])["state"] == "retrying"
    third = runs.create("pay")
    assert runs.cancel(third["id"])["state"] == "cancelled"
    assert runs.cancel_matching(job="pay") == {"count": 1}
    assert runs.stats(job="pay")["counts"]["cancelled"] == 2
    assert [period["counts"]["cancelled"] for period in runs.series(job="pay", step="P1D")["items"]] == [2]
    assert [run["id"] for run in runs.list(since=datetime.fromisoformat(third["due_at"]))] == [third["id"]]


def test_a_subscription_from_start_to_end(client, receiver):
    made = client.subscriptions.create(["run.done"], webhook={"url": receiver.url("/events")})
    client.jobs.create("pay", handler="noop")
    run = client.runs.create("pay")
    [delivery] = wait_for(lambda: list(client.deliveries.list(subscription_id=made["id"], state="delivered")))
    assert client.deliveries.get(delivery["id"])["event"]["subject"] == run["id"]
    client.deliveries.retry(delivery["id"])
    wait_for(lambda: len(receiver.calls) == 2)
    assert client.subscriptions.rotate_secret(made["id"])["signing_secret"] != made["signing_secret"]
    client.subscriptions.update(made["id"], enabled=False)
    assert not client.subscriptions.get(made["id"])["enabled"]
    client.subscriptions.delete(made["id"])
    assert list(client.subscriptions.list()) == []


def test_the_operator_keeps_partners_keys_and_dead_letters(duely, admin):
    id = admin.partners.create("Acme")["id"]
    admin.partners.update(id, handlers=["*"])
    key = admin.partners.add_key(id, "billing")
    with Client(duely.url + "/", key["api_key"] + "\n") as client:
        assert client.me().items() > admin.partners.get(id).items()
        assert client.me()["handlers"] == ["*"]
    admin.partners.revoke_key(id, key["id"])
    assert [one["name"] for one in admin.partners.keys(id) if one["revoked_at"]] == ["billing"]
    assert list(admin.dead_letters.list("runner", queue="no such queue")) == []
    with pytest.raises(ApiError, match="there is no dead letter"):
        admin.dead_letters.redrive("runner", uuid4(), even_if_old=True)


def test_runs_are_listed_with_their_payloads_and_exported(client, tmp_path):
    client.jobs.create("echo", handler="echo")
    run = client.runs.create("echo", {"total": Decimal("19.90")})
    assert [str(one["payload"]["total"]) for one in client.runs.list_with_payloads(job="echo")] == ["19.90"]
    assert run["id"] in client.runs.export(tmp_path / "runs.csv", job="echo").read_text("utf-8")
    assert run["id"] not in client.runs.export(tmp_path / "runs.csv", finished_until="2020-01-01T00:00Z").read_text(
        "utf-8"
    )
