"""The faults. Each returns only if it has really happened, and leaves its target as a supervisor would."""

import asyncio
import math
import signal
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress

import asyncpg
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from duely_contracts import topics
from tests.chaos.brokers import kill_in_turn
from tests.support.processes import SERVICES
from tests.support.waiting import eventually, wait_for

LEASE = 3
PARTITIONS = 2
GARBAGE = [b"", b"\xff\xfe", b"{", b"[]", b'{"type": "run"}', b"[" * 5000]

EVERY_KIND = [
    *((kind, service) for kind in ("kill", "freeze", "terminate") for service in SERVICES),
    *(("lose_commit", service) for service in SERVICES if service != "gateway"),
    *((kind, None) for kind in ("restart_kafka", "crash_postgres", "cut_connections", "replay", "garbage")),
]


class Faults:
    def __init__(self, replicas, postgres, kafka, prefix, load, rng):
        self.load = load
        self.replicas, self.postgres, self.kafka, self.prefix, self.rng = replicas, postgres, kafka, prefix, rng
        self.busy = defaultdict(asyncio.Lock)

    async def inflict(self, kind, service=None):
        name, history = f"{kind} {service or ''}".strip(), self.load.history
        history.planned_faults[name] += 1
        began = time.time()
        with suppress(TimeoutError):
            await getattr(self, kind)(service)
            history.fired_faults[name] += 1
        if service == "runner" or kind in ("crash_postgres", "fail_over", "cut_connections"):
            history.lapses.append((began, time.time() + LEASE))

    @asynccontextmanager
    async def victim(self, service):
        replicas = self.replicas[service]
        process = self.rng.choice([one for one in replicas if not self.busy[one].locked()] or replicas)
        async with self.busy[process]:
            await asyncio.to_thread(wait_until_alive, process)
            yield process

    async def kill(self, service):
        async with self.victim(service) as process:
            process.kill()
            await asyncio.sleep(self.rng.uniform(0, 2))
            process.start()

    async def freeze(self, service):
        async with self.victim(service) as process:
            process.signal(signal.SIGSTOP)
            await asyncio.sleep(self.rng.uniform(1.7, 2.7) * LEASE)
            process.signal(signal.SIGCONT)

    async def freeze_in_a_call(self, service):
        """A freeze that is sure to outlast a lease with a call in hand. For a plan with no other fault."""
        first, second = self.replicas[service]
        history, order = self.load.history, "hangs"
        second.signal(signal.SIGSTOP)
        await self.load.one_off(order, "patient")
        await eventually(lambda: any(call.order == order for call in history.calls))
        first.signal(signal.SIGSTOP)
        second.signal(signal.SIGCONT)
        await eventually(lambda: history.is_in_review(history.orders[order].run_id))
        # It exits only after it has tried to record what it holds.
        await asyncio.to_thread(first.stop)
        await asyncio.to_thread(first.start().ready)

    async def terminate(self, service):
        async with self.victim(service) as process:
            status = await asyncio.to_thread(process.stop)
            assert status == 0, f"{service} answered SIGTERM with status {status}"
            process.start()

    async def lose_commit(self, service):
        await asyncio.wait_for(self.postgres.lose_commit_reply(service), 60)

    async def crash_postgres(self, _):
        async with self.busy["postgres"]:
            await self.postgres.crash()
            await asyncio.sleep(self.rng.uniform(0, 2 * LEASE))
            await self.postgres.start()

    async def fail_over(self, _):
        async with self.busy["postgres"]:
            await self.postgres.crash()
            await asyncio.sleep(self.rng.uniform(0, 2 * LEASE))
            await self.postgres.promote()

    async def cut_connections(self, _):
        await eventually(self.postgres.cut, 60)

    async def restart_kafka(self, _):
        async with self.busy["kafka"]:
            await asyncio.to_thread(self.kafka.stop, crash=self.rng.random() < 0.5)
            await asyncio.to_thread(self.kafka.start)

    async def kill_brokers(self, _):
        async with self.busy["kafka"]:
            await kill_in_turn(self.kafka, self.load, self.prefix, self.rng)

    async def replay(self, _):
        """Every message of every topic comes again, in its order, as after a reset of the offsets."""
        # On a busy machine nothing may have been published yet.
        await eventually(lambda: self.load.history.calls, 120)
        async with (
            self.busy["kafka"],
            self._client(AIOKafkaProducer) as producer,
            self._client(AIOKafkaConsumer) as consumer,
        ):
            partitions = [TopicPartition(self.prefix + t.name, n) for t in topics.ALL for n in range(PARTITIONS)]
            consumer.assign(partitions)
            await consumer.seek_to_beginning()
            left = {partition: end for partition, end in (await consumer.end_offsets(partitions)).items() if end}
            assert left, "there was nothing to replay"
            async with asyncio.timeout(60):
                while left:
                    for partition, records in (await consumer.getmany(*left, timeout_ms=500)).items():
                        for one in records:
                            await producer.send(one.topic, one.value, one.key, one.partition, headers=list(one.headers))
                        if records[-1].offset + 1 >= left[partition]:
                            del left[partition]

    async def garbage(self, _):
        async with self.busy["kafka"], self._client(AIOKafkaProducer) as producer:
            # An earlier release has fewer topics.
            made = (await producer.client.fetch_all_metadata()).topics()
            names = [self.prefix + topic.name for topic in topics.ALL if self.prefix + topic.name in made]
            assert names, "there was no topic to send to"
            for name in names:
                for value in GARBAGE:
                    await producer.send_and_wait(name, value)

    def _client(self, kind):
        return kind(bootstrap_servers=self.kafka.bootstrap)


def wait_until_alive(process):
    wait_for(lambda: process.answers("/healthz"), 90)


@asynccontextmanager
async def migrators_in_a_race(postgres, count, history):
    """Holds each service's migration lock until all `count` processes wait for it, and then lets them go at once."""
    history.planned_faults["two migrators"] += 1
    connection = await asyncpg.connect(postgres.direct_url)
    try:
        for service in SERVICES:
            await connection.execute("SELECT pg_advisory_lock(hashtext($1))", f"duely.migrate.{service}")
        yield
        waiting = "SELECT count(*) >= $1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        with suppress(TimeoutError):
            async with asyncio.timeout(120):
                await eventually(lambda: connection.fetchval(waiting, count), math.inf)
            history.fired_faults["two migrators"] += 1
    finally:
        await connection.close()
