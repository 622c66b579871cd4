"""A small service with an inbox, an outbox and outward work, whose data can be put back to an earlier state."""

import itertools
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from uuid import uuid4

from duely_bus import outbox
from duely_bus.connect import connect
from duely_bus.direct import DirectTransport
from duely_bus.inbox import Inbox
from duely_bus.kafka import KafkaTransport
from duely_bus.recall import Recall
from duely_bus.settings import KafkaSettings
from duely_cli.process import listen
from duely_contracts.events import EventData, new_event
from duely_contracts.topics import EVENTS
from duely_platform.lifecycle import running
from duely_platform.recovery import routes
from duely_platform.recovery.findings import add_to_do
from duely_platform.service import Service
from duely_platform.settings import ServiceSettings
from duely_platform.work.loops import Loop
from tests.support.waiting import eventually

TABLES = """
CREATE TABLE IF NOT EXISTS got (n int PRIMARY KEY, is_done boolean NOT NULL DEFAULT false);
CREATE TABLE IF NOT EXISTS partners (id uuid, closed_at timestamptz)
"""
_numbers = itertools.count(1)


class Replica:
    """Each number that is sent comes back through the inbox, and is then added to `calls` by work that a hold stops."""

    def __init__(self, service, calls):
        self.service, self.db, self.recovery, self.calls = service, service.db, service.recovery, calls
        self.recalled, self.had_at_recall = [], None

    async def store(self, tx, events):
        numbers = [one.data.sequence for one in events]
        await tx.call("execute", "INSERT INTO got SELECT unnest($1::int[]) ON CONFLICT DO NOTHING", numbers)
        return []

    async def recall(self, tx, finding, events):
        self.recalled += [one.data.sequence for one in events]
        self.had_at_recall = await self.got()
        await add_to_do(tx, finding, "recalled", "Look at these.", [one.data.sequence for one in events])

    async def call(self):
        rows = await self.db.call("fetch", "UPDATE got SET is_done = true WHERE NOT is_done RETURNING n")
        self.calls += [row[0] for row in rows]
        return 0.05

    async def got(self):
        return {row[0] for row in await self.db.call("fetch", "SELECT n FROM got")}

    async def send(self, count=1):
        numbers = list(itertools.islice(_numbers, count))
        events = [new_event("run.done", uuid4(), uuid4(), datetime.now(UTC), EventData(n)) for n in numbers]
        async with self.db.transaction() as tx:
            await outbox.send(tx, EVENTS, events)
        return numbers

    async def work(self, count=4):
        numbers = await self.send(count)
        await eventually(lambda: set(numbers) <= set(self.calls))
        await eventually(lambda: self.db.call("fetchval", "SELECT NOT EXISTS (SELECT FROM outbox)"))
        return numbers

    async def causes(self):
        """Of the open findings, once the service has caught up."""
        await eventually(lambda: self.recovery.caught_up)
        return [one.cause for one in (await routes.report(self.recovery)).findings if not one.resumed_at]

    async def resume(self, nothing_lost=False):
        ids = [one.id for one in self.recovery.findings]
        await routes.resume(self.recovery, routes.Resume(ids=ids, nothing_lost=nothing_lost))


@asynccontextmanager
async def replica(url, calls, kafka=None, prefix=None, restored=None, announce=None, inboxes_last=False):
    settings = ServiceSettings(
        database_url=url, internal_token="a-long-token", secret_key="a-long-key", restored=restored
    )
    transport = DirectTransport()
    if kafka:
        on_kafka = KafkaSettings(kafka_bootstrap=kafka.bootstrap, kafka_topic_prefix=prefix, kafka_partitions=2)
        transport = KafkaTransport(on_kafka, settings.retention)
    service = Service("notifier", settings, __file__)
    one = Replica(service, calls)
    inbox, recall = Inbox("events", EVENTS, one.store), Recall(EVENTS, one.recall)
    connect(service, transport, [inbox], recalls=[recall], inboxes_last=inboxes_last)
    service.recovery.announce = announce
    service.loops.append(Loop("calls", service.recovery.unless_held(one.call)))
    service.closers.append(transport.close)
    async with running([(service, listen("127.0.0.1", 0))], lambda: service.db.call("execute", TABLES)):
        await eventually(lambda: service.migrated and service.recovery.asked)
        yield one
