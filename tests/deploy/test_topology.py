"""The demo's story, on the commands and settings of the chart and of the compose file."""

import re
import subprocess
import uuid
from contextlib import contextmanager

import pytest
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError

from tests.deploy import compose
from tests.deploy.chart_topology import chart_topology
from tests.deploy.page_cache import unsynced_files
from tests.deploy.topology import PATH, Rehearsal
from tests.support.kubernetes import rendered
from tests.support.postgres import query
from tests.support.story import assert_the_story_holds
from tests.support.waiting import wait_for

SHOP = "127.0.0.0/8"
DAY_MS = 86_400_000


def assert_each_service_keeps_to_its_database(duely):
    urls = [duely.env(name)["DUELY_DATABASE_URL"] for name in duely.services]
    reachable = "SELECT array_agg(datname) FROM pg_database WHERE has_database_privilege(oid, 'CONNECT')"
    databases = [query(url, "SELECT current_database()") for url in urls]
    assert len(set(databases)) == 5
    for url, own in zip(urls, databases, strict=True):
        assert set(query(url, reachable)) & set(databases) == {own}


async def settings_of_activations(address, **login):
    admin = AIOKafkaAdminClient(bootstrap_servers=address, request_timeout_ms=30_000, **login)
    try:
        await admin.start()
        (reply,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, "duely.activations")])
        return {name: value for name, value, *_ in reply.resources[0][-1]}
    finally:
        await admin.close()


async def assert_kafka_needs_its_password_and_drops_only_by_age(duely):
    declared = str(duely.topology.containers["kafka"])
    assert f"CLIENTS://{duely.topology.containers['runner'].env['DUELY_KAFKA_BOOTSTRAP']}," in declared
    assert set(re.findall(r"([\w.-]*):909[34]", declared)) == {"127.0.0.1"}
    guess = {"security_protocol": "SASL_PLAINTEXT", "sasl_plain_username": "duely", "sasl_plain_password": "wrong"}
    for login in ({}, guess):
        with pytest.raises(KafkaError):
            await settings_of_activations(duely.broker.addresses[9092], **login)
    topic = await settings_of_activations(duely.broker.addresses[9094])
    kept = [
        topic[name] for name in ("retention.bytes", "retention.ms", "segment.ms", "compression.type", "flush.messages")
    ]
    assert kept == ["-1", str(30 * DAY_MS), str(DAY_MS), "gzip", "1"]


@contextmanager
def only_timer(duely, command, path=""):
    """Runs `command`, which must turn out to have dispatched something."""
    assert duely.env("scheduler")["DUELY_TICKER"] == "false"
    env, log = {**duely.env("timer"), "PATH": path + PATH}, duely.folder / "timer.log"
    with log.open("w") as output:
        timer = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        yield
        wait_for(lambda: re.search("^dispatched [1-9]", log.read_text(), re.MULTILINE))
    finally:
        timer.kill()
        timer.wait()
        print(log.read_text())


def chart(*values):
    return chart_topology(rendered("--set", f"egressAllow={{{SHOP}}}", *values))


@pytest.mark.long
async def test_the_chart_with_its_ticker(tmp_path):
    with Rehearsal(chart(), tmp_path) as duely:
        await assert_the_story_holds(duely.services["gateway"].url, duely.env("gateway")["DUELY_ADMIN_TOKEN"])
        assert_each_service_keeps_to_its_database(duely)
        await assert_kafka_needs_its_password_and_drops_only_by_age(duely)


@pytest.mark.long
async def test_the_chart_with_an_outside_kafka_and_the_cronjob_as_its_only_timer(kafka, tmp_path):
    bootstrap = kafka.bootstrap.replace("localhost", "127.0.0.1")
    outside = f"kafka.bundled=false,kafka.bootstrap={{{bootstrap}}},kafka.topicPrefix=duely-{uuid.uuid4().hex[:8]}."
    with Rehearsal(chart("--set", f"scheduler.ticker=false,{outside}"), tmp_path) as duely:
        each_second = ["sh", "-c", 'while "$@"; do sleep 1; done', "cron", *duely.topology.containers["timer"].command]
        with only_timer(duely, each_second):
            await assert_the_story_holds(duely.services["gateway"].url, duely.env("gateway")["DUELY_ADMIN_TOKEN"])


@pytest.mark.long
async def test_compose_with_its_minute_timer_as_the_only_one(tmp_path):
    described = compose.services(tmp_path, DUELY_EGRESS_ALLOW=SHOP, DUELY_TICKER="false")
    topology = compose.compose_topology(described)
    # The timer's own loop runs, but its wait for the next minute takes a second.
    (tmp_path / "sleep").write_text('#!/bin/sh\n[ "$1" -ge 1 ] && [ "$1" -le 60 ] && exec /bin/sleep 1\nkill $PPID\n')
    (tmp_path / "sleep").chmod(0o755)
    with Rehearsal(topology, tmp_path) as duely:
        with only_timer(duely, topology.containers["timer"].command, path=f"{tmp_path}:"):
            await assert_the_story_holds(duely.services["gateway"].url, duely.env("gateway")["DUELY_ADMIN_TOKEN"])
        assert_each_service_keeps_to_its_database(duely)
        await assert_kafka_needs_its_password_and_drops_only_by_age(duely)
        assert unsynced_files(tmp_path / "s3") == []
        check = [
            word.replace(":8080", f":{duely.ports['runner']}") for word in described["runner"]["healthcheck"]["test"]
        ]
        wait_for(lambda: subprocess.run(check[1:], env={"PATH": PATH}).returncode == 0)
        duely.services["runner"].kill()
        assert subprocess.run(check[1:], env={"PATH": PATH}).returncode == 1
