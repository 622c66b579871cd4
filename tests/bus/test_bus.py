"""One suite for both transports: a sender's outbox, its relay, and a receiver's inbox."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from uuid import uuid4

import msgspec
import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

import duely_bus
import duely_platform
from duely_bus import outbox
from duely_bus.direct import DirectTransport
from duely_bus.inbox import Inbox
from duely_bus.kafka import KafkaTransport
from duely_bus.relay import relay_once
from duely_bus.settings import KafkaSettings
from duely_bus.transport import Message
from duely_contracts.activations import CancelSchedule
from duely_contracts.events import EventData, new_event
from duely_contracts.topics import ACTIVATIONS, EVENTS
from duely_platform.db.database import Database
from duely_platform.db.migrate import Migrator
from duely_platform.work.cancellation import end_tasks
from duely_platform.work.loops import Loop
from tests.support.kafka import LocalKafka
from tests.support.waiting import eventually

RETENTION = timedelta(days=1)
SUBJECT = uuid4()


def event(sequence, error=None):
    return new_event("run.done", SUBJECT, SUBJECT, datetime.now(UTC), EventData(sequence, error=error))


def kafka_transport(broker):
    settings = KafkaSettings(kafka_bootstrap=broker.bootstrap, kafka_topic_prefix=f"{uuid4()}.", kafka_partitions=2)
    return KafkaTransport(settings, RETENTION)


class Bus:
    def __init__(self, db, transport):
        self.db, self.transport = db, transport
        self.inbox = Inbox("events", EVENTS, self.apply)
        self.outages, self.rows, self.pause = 0, 1000, 0
        self.tasks = []

    async def apply(self, tx, events):
        for one in events[: self.rows]:
            await tx.connection.execute("INSERT INTO got (n) VALUES ($1) ON CONFLICT DO NOTHING", one.data.sequence)
            if one.data.error == "poison":
                raise RuntimeError("cannot be applied")
        if self.outages:
            self.outages -= 1
            await tx.connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")
        await asyncio.sleep(self.pause)
        return events[self.rows :]

    def start(self, relays=1):
        deliver = partial(self.inbox.deliver, self.db, RETENTION)
        loops = [Loop("inbox", partial(self.transport.consume, EVENTS.name, "test", deliver))]
        loops += [Loop("relay", partial(relay_once, self.db, self.transport), self.db.signal(outbox.SIGNAL))] * relays
        self.tasks = [asyncio.create_task(loop.run()) for loop in loops]

    async def send(self, *events):
        async with self.db.transaction() as tx:
            await outbox.send(tx, EVENTS, events)

    async def column(self, query):
        return [row[0] for row in await self.db.call("fetch", query)]

    async def got(self, count):
        async def enough():
            got = await self.column("SELECT n FROM got ORDER BY position")
            return got if len(got) >= count else None

        return await eventually(enough)

    def letters(self):
        return self.column("SELECT queue || ': ' || error FROM dead_letters ORDER BY created_at")


@asynccontextmanager
async def open_bus(database_url, transport):
    db = Database(database_url, "service")
    migrator = Migrator(db, [Path(one.__file__).parent / "migrations" for one in (duely_platform, duely_bus)])
    await migrator.open()
    await migrator.migrate()
    await db.call("execute", "CREATE TABLE got (position serial, n int UNIQUE)")
    bus = Bus(db, transport)
    try:
        yield bus
    finally:
        await end_tasks(bus.tasks)
        await transport.close()
        await db.close()


@pytest.fixture(params=["direct", "kafka"])
def transport(request):
    return DirectTransport() if request.param == "direct" else kafka_transport(request.getfixturevalue("kafka"))


@pytest.fixture
async def bus(database_url, transport):
    async with open_bus(database_url, transport) as bus:
        yield bus


async def test_messages_of_one_key_arrive_in_order_with_several_relays(bus):
    bus.start(relays=3)
    for first in range(1, 300, 10):
        await bus.send(*map(event, range(first, first + 10)))
    assert await bus.got(300) == list(range(1, 301))

    async def emptied():
        return not await bus.column("SELECT id FROM outbox")

    await eventually(emptied)


async def test_messages_that_fill_many_of_kafkas_batches_arrive_whole_and_in_order(bus):
    await bus.send(*(event(n, "x" * (300_000 if n % 100 == 1 else 2000)) for n in range(1, 301)))
    bus.start()
    assert await bus.got(300) == list(range(1, 301))


async def test_a_message_is_sent_only_if_its_transaction_commits_however_late(bus):
    bus.start()
    with pytest.raises(LookupError):
        async with bus.db.transaction() as rolled_back:
            await outbox.send(rolled_back, EVENTS, [event(9)])
            raise LookupError
    async with bus.db.transaction() as slow:
        await slow.call("execute", "SET LOCAL idle_in_transaction_session_timeout = 0")
        await outbox.send(slow, EVENTS, [event(1)])
        await bus.send(event(2))
        assert await bus.got(1) == [2]
    assert await bus.got(2) == [2, 1]


async def test_bad_messages_become_dead_letters_alone(bus):
    async with bus.db.transaction() as tx:
        await outbox.send(tx, EVENTS, [event(1), event(2, "poison"), event(3, "x" * 1_000_000)])
        await outbox.send_encoded(tx, EVENTS.name, [(str(SUBJECT).encode(), b"{not json")] * 2)
        await outbox.send(tx, EVENTS, [event(4)])
    bus.start()
    assert await bus.got(2) == [1, 4]

    async def three_letters():
        return len(letters := sorted(await bus.letters())) >= 3 and letters

    undecodable, poison, large = await eventually(three_letters)
    assert undecodable.startswith("events: DecodeError")
    assert poison == "events: RuntimeError: cannot be applied"
    assert large.startswith("outbox: is 1,000,")


async def test_what_a_topic_with_a_low_limit_refuses_becomes_a_dead_letter_alone(database_url, kafka):
    settings = KafkaSettings(kafka_bootstrap=kafka.bootstrap, kafka_topic_prefix=f"{uuid4()}.")
    small = NewTopic(settings.kafka_topic_prefix + EVENTS.name, 1, 1, topic_configs={"max.message.bytes": "200000"})
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka.bootstrap)
    await admin.start()
    await admin.create_topics([small])
    await admin.close()
    async with open_bus(database_url, KafkaTransport(settings, RETENTION)) as bus:
        await bus.send(*(event(n, "x" * 250_000 if n == 50 else None) for n in range(1, 101)))
        bus.start()
        assert await bus.got(99) == [n for n in range(1, 101) if n != 50]
        (letter,) = await eventually(bus.letters)
        assert letter.startswith("outbox: Kafka refused it as too large")


async def test_an_outage_in_the_receiver_is_waited_out(bus):
    bus.outages = 2
    bus.start()
    await bus.send(event(1), event(2))
    assert await bus.got(2) == [1, 2]
    assert (bus.outages, await bus.letters()) == (0, [])


async def test_what_one_transaction_leaves_goes_to_the_next(bus):
    bus.rows = 2
    await bus.send(*map(event, range(1, 6)))
    bus.start()
    assert await bus.got(5) == [1, 2, 3, 4, 5]
    assert await bus.column("SELECT count(*) FROM got GROUP BY xmin::text ORDER BY min(n)") == [2, 2, 1]


async def test_without_a_broker_a_consumer_may_take_longer_than_a_transaction_may_idle(database_url, monkeypatch):
    monkeypatch.setattr("duely_platform.db.database.IDLE_TRANSACTION_SECONDS", 2)
    monkeypatch.setattr("duely_bus.relay._PING_SECONDS", 0.1)
    async with open_bus(database_url, DirectTransport()) as bus:
        bus.rows, bus.pause = 1, 0.1
        await bus.send(*map(event, range(1, 26)))
        bus.start(relays=0)
        await relay_once(bus.db, bus.transport)
        assert (len(await bus.got(25)), await bus.column("SELECT id FROM outbox")) == (25, [])


async def test_a_message_older_than_retention_is_not_applied(database_url):
    async with open_bus(database_url, DirectTransport()) as bus:
        ages = {1: 2 * RETENTION.total_seconds(), 2: 0}
        messages = [Message(b"", msgspec.json.encode(event(n)), time.time() - age) for n, age in ages.items()]
        await bus.inbox.deliver(bus.db, RETENTION, messages)
        assert await bus.got(1) == [2]
        assert await bus.letters() == ["events: ValueError: it is older than the retention period"]


async def test_an_activation_waits_until_the_events_before_it_are_acknowledged(database_url):
    async with open_bus(database_url, DirectTransport()) as bus:
        seen = []

        async def on_activation(messages):
            seen.append(await bus.column("SELECT n FROM got"))

        async with bus.db.transaction() as tx:
            await outbox.send(tx, ACTIVATIONS, [CancelSchedule(SUBJECT, SUBJECT)])
            await outbox.send(tx, EVENTS, [event(1)])
        bus.start()
        bus.tasks.append(asyncio.create_task(bus.transport.consume(ACTIVATIONS.name, "test", on_activation)))
        assert await eventually(lambda: seen) == [[1]]


@pytest.mark.long
async def test_messages_wait_in_the_outbox_while_kafka_is_down(database_url, tmp_path, caplog):
    with LocalKafka(tmp_path) as broker:
        async with open_bus(database_url, kafka_transport(broker)) as bus:
            bus.start()
            await bus.send(event(1))
            await bus.got(1)
            await asyncio.to_thread(broker.stop)
            await bus.send(event(2))
            await eventually(lambda: "relay is waiting" in caplog.text)
            await bus.send(event(3))
            await asyncio.to_thread(broker.start)
            assert await bus.got(3) == [1, 2, 3]
            assert await bus.letters() == []
