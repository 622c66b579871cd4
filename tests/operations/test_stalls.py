"""What the metric and the probe say of a relay, consumer or pool that does not move."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from uuid import uuid4

import asyncpg
import httpx
import msgspec
import pytest
from aiokafka import AIOKafkaConsumer
from prometheus_client import REGISTRY

from duely_bus import outbox
from duely_bus.direct import DirectTransport
from duely_bus.kafka import KafkaTransport
from duely_bus.settings import KafkaSettings
from duely_cli.process import listen
from duely_cli.serve import build, load_settings
from duely_contracts.topics import ACTIVATIONS, EVENTS
from duely_notifier.deliveries import intake
from duely_platform.db.database import POOL_SIZE
from duely_platform.lifecycle import running
from duely_platform.work import stalls
from tests.notifier.events import event
from tests.support.ports import free_port
from tests.support.waiting import eventually

HUNG_SECONDS = 1.5


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(stalls, "HUNG_SECONDS", HUNG_SECONDS)
    monkeypatch.setattr(stalls, "LOOK_SECONDS", 0.3)
    monkeypatch.setattr(stalls, "_clocks", {})


def stalled(part):
    return REGISTRY.get_sample_value("duely_stalled_seconds", {"owner": "notifier", "part": part})


def kafka_at(bootstrap):
    settings = KafkaSettings(kafka_bootstrap=bootstrap, kafka_topic_prefix=f"{uuid4()}.", kafka_partitions=1)
    return KafkaTransport(settings, timedelta(days=1))


class Notifier:
    def __init__(self, service, client):
        self.db, self.client = service.db, client

    async def send(self, topic=EVENTS):
        async with self.db.transaction() as tx:
            await outbox.send_encoded(tx, topic.name, [(b"key", msgspec.json.encode(event()))])

    async def blames(self, part):
        reply = await self.client.get("/healthz")
        return reply.status_code == 503 and f"notifier.{part}" in reply.json()["detail"]

    async def is_alive(self):
        return (await self.client.get("/healthz")).status_code == 200


@asynccontextmanager
async def notifier_on(database_url, transport):
    secrets = {"internal_token": "internal-token", "secret_key": "secret-key"}
    settings = load_settings("notifier", database_url=database_url, runner_url="http://127.0.0.1:1", **secrets)
    service, sock = build("notifier", settings, transport), listen("127.0.0.1", 0)
    service.closers.append(transport.close)
    url = f"http://127.0.0.1:{sock.getsockname()[1]}"
    async with running([(service, sock)]), httpx.AsyncClient(base_url=url, trust_env=False) as client:
        await eventually(lambda: service.migrated)
        yield Notifier(service, client)


async def test_a_relay_that_hangs_shows_in_the_metric_and_the_probe_until_it_moves(database_url):
    transport = DirectTransport()
    async with notifier_on(database_url, transport) as notifier:
        await notifier.send(ACTIVATIONS)  # which nothing in this process takes yet
        await eventually(lambda: notifier.blames("relay"))
        assert stalled("relay") > HUNG_SECONDS
        taking = asyncio.create_task(transport.consume(ACTIVATIONS.name, "test", lambda _: asyncio.sleep(0)))
        await eventually(notifier.is_alive)
        await eventually(lambda: stalled("relay") == 0)
        taking.cancel()


async def test_a_consumer_that_has_stopped_fetching_shows_only_once_a_message_waits(database_url, kafka, monkeypatch):
    fetching, getmany = asyncio.Event(), AIOKafkaConsumer.getmany

    async def wedged(*args, **kwargs):
        await fetching.wait()
        return await getmany(*args, **kwargs)

    monkeypatch.setattr(AIOKafkaConsumer, "getmany", wedged)
    async with notifier_on(database_url, kafka_at(kafka.bootstrap)) as notifier:
        await eventually(lambda: stalled("inbox.events") == 0)
        await notifier.send()
        await eventually(lambda: notifier.blames("inbox.events"))
        assert stalled("inbox.events") > HUNG_SECONDS
        fetching.set()
        await eventually(lambda: stalled("inbox.events") == 0)


async def test_a_pool_whose_connections_are_never_given_back_shows(database_url):
    async with notifier_on(database_url, DirectTransport()) as notifier:
        async with AsyncExitStack() as kept:
            for _ in range(POOL_SIZE):
                await kept.enter_async_context(notifier.db.transaction())
            await eventually(lambda: notifier.blames("pool"))
            assert stalled("pool") > HUNG_SECONDS
        await eventually(notifier.is_alive)


async def test_an_outage_shows_in_the_metric_but_asks_for_no_restart(database_url):
    async with notifier_on(database_url, kafka_at(f"127.0.0.1:{free_port()}")) as notifier:
        await notifier.send()
        await eventually(lambda: min(stalled("relay"), stalled("inbox.events")) > 2 * HUNG_SECONDS)
        await eventually(notifier.is_alive)


@pytest.mark.parametrize("failure", [asyncpg.QueryCanceledError, asyncpg.LockNotAvailableError])
async def test_an_inbox_whose_statements_time_out_asks_for_no_restart(database_url, monkeypatch, failure):
    """A restart would begin the search for the message to blame again, and so never get past it."""

    async def times_out(tx, events):
        await asyncio.sleep(HUNG_SECONDS / 3)
        raise failure("timed out")

    monkeypatch.setattr(intake, "store", times_out)
    monkeypatch.setattr(intake, "sift", None)
    monkeypatch.setattr("duely_platform.work.loops._LONGEST_PAUSE_SECONDS", 0)
    monkeypatch.setattr("duely_platform.work.halving._PAUSE_SECONDS", 0)
    monkeypatch.setattr("duely_platform.work.halving.MOST_TRIES", 1000)
    async with notifier_on(database_url, DirectTransport()) as notifier:
        await notifier.send()
        await eventually(lambda: min(stalled("relay"), stalled("inbox.events")) > 1.2 * HUNG_SECONDS)
        assert await notifier.is_alive()
