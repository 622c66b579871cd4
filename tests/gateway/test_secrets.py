"""Secrets stay out of sight, and the operator's three can be changed."""

import base64
import re
import uuid

import asyncpg
import httpx
import pytest
from standardwebhooks import Webhook

from tests.support.messages import read_topics
from tests.support.processes import SECRETS, SERVICES, Api, Cluster, Up
from tests.support.waiting import wait_for

NEW = {name: f"new-{uuid.uuid4()}" for name in SECRETS}
NEW_FIRST = {name: f"{NEW[name]},{old}" for name, old in SECRETS.items()}
OLD_FIRST = {name: f"{old},{NEW[name]}" for name, old in SECRETS.items()}
HEADER = "a-credential-in-a-jobs-header"
SCHEDULE = {"job": "pay", "recurrence": {"cron": "0 9 1 1 *"}, "start_at": "2090-01-01"}


@pytest.fixture(scope="module")
def cluster(postgres, kafka, tmp_path_factory):
    """Half way through a rotation: some processes have the new secrets first, and some the old."""
    folder = tmp_path_factory.mktemp("secrets")
    cluster = Cluster(folder, postgres.new_database(), kafka, services=(), DUELY_LOG_LEVEL="debug")
    for name in SERVICES:
        cluster.spawn(
            ["serve", name], cluster.ports[name], **(NEW_FIRST if name in ("gateway", "batch") else OLD_FIRST)
        )
    with cluster:
        yield cluster


def once(api, path, **body):
    return api.post(path, json=body, headers={"Idempotency-Key": path}).raise_for_status().json()


def job_and_subscription(api, receiver):
    job = once(api, "/v1/jobs", name="pay", http={"url": receiver.url("/pay"), "headers": {"X-Api-Key": HEADER}})
    return job, once(api, "/v1/subscriptions", events=["run.*"], webhook={"url": receiver.url("/hook")})


async def every_table(url):
    connection = await asyncpg.connect(url)
    names = "SELECT relid::regclass::text FROM pg_stat_user_tables"
    rows = [row for (name,) in await connection.fetch(names) for row in await connection.fetch(f"TABLE {name}")]
    await connection.close()
    return repr([tuple(row) for row in rows])


async def test_no_secret_is_in_a_log_a_message_a_later_reply_or_a_table(cluster, kafka, receiver):
    api = cluster.partner()
    keys = f"/v1/admin/partners/{api.id}/keys"
    added = once(cluster.admin, keys)
    job, subscription = job_and_subscription(api, receiver)
    rotated = api.call("POST", "/v1/jobs/pay/rotate-secret")
    schedule = once(api, "/v1/schedules", **SCHEDULE)
    api.call("POST", f"/v1/schedules/{schedule['id']}/trigger")
    batch = api.call("POST", "/v1/batches", [{"n": 1}], job="pay")
    api.until(f"/v1/batches/{batch['id']}", "done", timeout=90)
    wait_for(lambda: receiver.calls_to("/hook") and len(receiver.calls_to("/pay")) == 2)
    assert receiver.calls_to("/pay")[0].headers["X-Api-Key"] == HEADER

    replies = [cluster.admin.items(path) for path in (keys, "/v1/admin/partners")]
    replies += [api.read("/v1/me"), cluster.admin.get("/metrics").text]
    replies.append(api.call("POST", "/v1/jobs", {"http": {"headers": {"X-Api-Key": f"{HEADER}\n"}}}, expect=422))
    for kind in ("jobs", "runs", "schedules", "batches", "subscriptions", "deliveries"):
        items = api.items(f"/v1/{kind}")
        replies += [items, *(api.get(f"/v1/{kind}/{item['id']}").text for item in items)]
    places = {
        "replies": repr(replies),
        "tables": await every_table(cluster.database_url),
        "messages": repr(await read_topics(kafka, cluster.prefix)),
        "logs": "".join(process.output() for process in cluster.processes),
    }
    secrets = [api.key, added["api_key"], HEADER, *SECRETS.values(), *NEW.values()]
    secrets += [reply["signing_secret"].removeprefix("whsec_") for reply in (job, rotated, subscription)]
    secrets += [base64.b64encode(secret.encode()).decode()[:-4] for secret in secrets]
    for place, text in places.items():
        assert schedule["id"] in text, f"the {place} were not read"
        assert [secret for secret in secrets if secret in text] == [], place


def test_an_old_internal_token_opens_a_service_while_it_is_listed(cluster):
    url = f"http://127.0.0.1:{cluster.ports['batch']}/openapi.json"
    tokens = [SECRETS["DUELY_INTERNAL_TOKEN"], NEW["DUELY_INTERNAL_TOKEN"], "one-that-was-dropped"]
    replies = [httpx.get(url, headers={"X-Duely-Token": token}, trust_env=False, timeout=60) for token in tokens]
    assert [reply.status_code for reply in replies] == [200, 200, 401]


def refused_key(duely, settings):
    """The name of the key without which it refuses to start."""
    duely.process.stop()
    duely.process.env |= settings
    assert duely.process.start().popen.wait(90) != 0
    said = duely.process.output().rpartition("DUELY_SECRET_KEY: cannot open")[2]
    return re.search(r"add (key-\w+) to DUELY_LOST_SECRET_KEYS", " ".join(said.split()))[1]


@pytest.mark.long
def test_the_old_secrets_can_be_dropped_once_the_gauge_is_zero(tmp_path, database_url, receiver):
    def restart(settings):
        duely.process.stop()
        duely.process.env |= settings
        duely.process.start().ready()

    def left():
        gauge = re.findall(r'^duely_secrets_to_reseal\{column="(.+)"\} (.+)', admin.get("/metrics").text, re.M)
        return {column: float(count) for column, count in gauge if float(count)}

    with Up(tmp_path, database_url) as duely, Api(duely.url, NEW["DUELY_ADMIN_TOKEN"]) as admin:
        api = duely.partner()
        job, subscription = job_and_subscription(api, receiver)
        for number in range(25):
            api.create("/v1/jobs", name=f"job-{number}", handler="noop")

        refused_key(duely, NEW)  # too early
        duely.process.env |= NEW_FIRST
        duely.process.start().ready()
        duely.admin.read("/v1/admin/partners")
        wait_for(lambda: not left())

        restart(NEW)
        duely.admin.call("GET", "/v1/admin/partners", expect=401)
        assert job_and_subscription(api, receiver) == (job, subscription)
        api.create("/v1/runs", job="pay")
        for path, owner in (("/pay", job), ("/hook", subscription)):
            call = wait_for(lambda path=path: receiver.calls_to(path))[0]
            Webhook(owner["signing_secret"]).verify(call.body, dict(call.headers))


@pytest.mark.long
def test_a_rotation_recovers_from_a_secret_key_that_is_lost(tmp_path, database_url, receiver):
    with Up(tmp_path, database_url) as duely:
        api = duely.partner()
        _, subscription = job_and_subscription(api, receiver)
        api.create("/v1/jobs", name="plain", http={"url": receiver.url("/plain")})
        order = once(api, "/v1/runs", job="plain")
        api.until(f"/v1/runs/{order['id']}", "done")
        another = {"DUELY_SECRET_KEY": NEW["DUELY_SECRET_KEY"], "DUELY_LOST_SECRET_KEYS": "key-00000000"}
        duely.process.env["DUELY_LOST_SECRET_KEYS"] = refused_key(duely, another)
        duely.process.start().ready()
        assert 'duely_secrets_to_reseal{column="runner.jobs.secrets"} 2.0' in duely.admin.get("/metrics").text

        api.create("/v1/jobs", name="new", handler="noop")
        api.create("/v1/runs", job="new")
        unsigned = wait_for(lambda: [one for one in api.items("/v1/deliveries") if one["error"]])[0]
        assert (unsigned["state"], unsigned["attempt"]) == ("retrying", 0)

        waiting = f"/v1/runs/{api.create('/v1/runs', job='pay')['id']}"
        wait_for(lambda: "key that Duely no longer has" in api.read(waiting)["waiting_for"])
        assert api.read(waiting)["attempt"] == 0

        repeat = api.post("/v1/runs", json={"job": "plain"}, headers={"Idempotency-Key": "/v1/runs"})
        assert (repeat.status_code, len(api.items("/v1/runs", job="plain"))) == (409, 1)
        assert "has taken effect" in repeat.json()["detail"]
        http = {"http": {"url": receiver.url("/pay"), "headers": {"X-Api-Key": HEADER}}}
        assert "rotate the job's secret" in api.call("PATCH", "/v1/jobs/pay", http, expect=409)["detail"]

        subscription = api.call("POST", f"/v1/subscriptions/{subscription['id']}/rotate-secret")
        assert api.call("POST", "/v1/jobs/plain/rotate-secret")["paused"] is False
        job = api.call("POST", "/v1/jobs/pay/rotate-secret")
        assert (job["paused"], job["http"]["headers"]) == (True, {})
        api.call("PATCH", "/v1/jobs/pay", http)
        api.call("POST", "/v1/jobs/pay/resume")

        [call] = wait_for(lambda: receiver.calls_to("/pay"))
        assert call.headers["X-Api-Key"] == HEADER
        Webhook(job["signing_secret"]).verify(call.body, dict(call.headers))
        hook = wait_for(lambda: [call for call in receiver.calls_to("/hook") if waiting[-36:].encode() in call.body])[0]
        Webhook(subscription["signing_secret"]).verify(hook.body, dict(hook.headers))
