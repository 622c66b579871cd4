"""The Kafka transport. aiokafka's defaults lose data and its calls can hang, so each is set and bounded here."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient

from duely_bus import kafka_reading, kafka_refusals, kafka_topics
from duely_bus.kafka_consuming import Reading
from duely_bus.kafka_records import POLL_BYTES, by_partition, send_in_order
from duely_bus.settings import KafkaSettings
from duely_bus.transport import Deliver, Message, Offsets
from duely_contracts.topics import UNHURRIED

_START_SECONDS = 20
_PUBLISH_SECONDS = 12
# Less, so that Kafka's own reason for refusing a batch arrives in time to be reported.
_REQUEST_SECONDS = 10
_STOP_SECONDS = 3
_TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


class KafkaTransport:
    def __init__(self, settings: KafkaSettings, retention: timedelta) -> None:
        self._settings = settings
        self._prefix = settings.kafka_topic_prefix
        self._retention = retention
        self._producer: Any = None
        self._starting = asyncio.Lock()
        self._has_topics = False
        self._readings: dict[tuple[str, str], Reading] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    async def publish(
        self, topic: str, messages: Sequence[Message], partition: int | None = None
    ) -> list[tuple[Message, str]]:
        try:
            async with asyncio.timeout(_PUBLISH_SECONDS):
                return await self._publish(topic, messages, partition)
        except TimeoutError:
            raise TimeoutError(f"messages were not acknowledged within {_PUBLISH_SECONDS} s") from None

    async def _publish(
        self, topic: str, messages: Sequence[Message], partition: int | None = None
    ) -> list[tuple[Message, str]]:
        with self.as_outage():
            producer = await self._started_producer()
            try:
                if partition is not None:
                    await send_in_order(producer, self._prefix + topic, partition, messages)
                    return []
                return await self._send(producer, self._prefix + topic, messages)
            except BaseException:
                # What it still holds will be sent again from the outbox, by a producer that finds the brokers afresh.
                self._discard(producer)
                raise

    async def _send(self, producer: Any, topic: str, messages: Sequence[Message]) -> list[tuple[Message, str]]:
        try:
            partitions = by_partition(messages, len(await producer.partitions_for(topic)))
            sends = [send_in_order(producer, topic, partition, own) for partition, own in partitions.items()]
            for outcome in await asyncio.gather(*sends, return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
        except _TOO_LARGE as error:
            if len(messages) == 1:
                return [(messages[0], f"Kafka refused it as too large: {error}")]
            # The broker refuses a whole batch, so they are halved until the one at fault stands alone.
            name, half = topic.removeprefix(self._prefix), len(messages) // 2
            return await self._publish(name, messages[:half]) + await self._publish(name, messages[half:])
        return []

    async def consume(self, topic: str, group: str, deliver: Deliver, offsets: Offsets | None = None) -> None:
        consumer = AIOKafkaConsumer(
            group_id=self.group_id(topic, group),
            enable_auto_commit=False,
            # A stored offset that Kafka no longer has must be noticed, not passed over.
            auto_offset_reset="none" if offsets else "earliest",
            fetch_max_bytes=POLL_BYTES,
            # A replica that was killed holds its partitions for this long.
            session_timeout_ms=6000,
            heartbeat_interval_ms=1000,
            rebalance_timeout_ms=30_000,
            **self._settings.client_options(),
        )
        reading = Reading(consumer, offsets)
        consumer.subscribe([self._prefix + topic], listener=reading)
        try:
            with self.as_outage():
                async with self._starting:
                    await self._create_topics()
                await asyncio.wait_for(consumer.start(), 2 * _START_SECONDS)
                self._readings[topic, group] = reading
                while True:
                    await reading.deliver_next(deliver, topic in UNHURRIED)
        finally:
            self._readings.pop((topic, group), None)
            await asyncio.wait([self._in_background(_stop_consumer(consumer))], timeout=_STOP_SECONDS)

    def group_id(self, topic: str, group: str) -> str:
        return f"{self._prefix}{group}.{topic}"

    async def replay(self, topic: str, since: datetime, deliver: Deliver) -> None:
        with self.as_outage():
            async with self.reader() as reader:
                await kafka_reading.replay(reader, await self.partitions(topic), since, deliver)

    async def partitions(self, topic: str, *, afresh: bool = True) -> list[TopicPartition]:
        """Unless they are asked for `afresh`, one that was added in the last five minutes may be missing."""
        async with asyncio.timeout(2 * _START_SECONDS):
            producer = await self._started_producer()
            if afresh and not await producer.client.force_metadata_update():
                raise errors.KafkaConnectionError("no broker has named the partitions")
            numbers = await producer.partitions_for(self._prefix + topic)
        return [TopicPartition(self._prefix + topic, number) for number in sorted(numbers)]

    @asynccontextmanager
    async def reader(self) -> AsyncIterator[Any]:
        """A consumer in no group, which leaves no trace."""
        reader = AIOKafkaConsumer(
            auto_offset_reset="earliest", fetch_max_bytes=POLL_BYTES, **self._settings.client_options()
        )
        try:
            async with asyncio.timeout(_START_SECONDS):
                await reader.start()
            yield reader
        finally:
            self._in_background(_stop_consumer(reader))

    async def lag(self, topic: str, group: str) -> float:
        return await self._readings[topic, group].lag()

    async def close(self) -> None:
        self._discard(self._producer)
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*self._stopping, return_exceptions=True), _STOP_SECONDS)

    async def _started_producer(self) -> Any:
        async with self._starting:
            if self._producer is None:
                await self._create_topics()
                # Not idempotent: such a producer retries for ever, and cannot be stopped while Kafka is away.
                # Consumers ignore a repeat, and `send_in_order` keeps the order.
                self._producer = AIOKafkaProducer(
                    acks="all",
                    request_timeout_ms=_REQUEST_SECONDS * 1000,
                    max_batch_size=128 * 1024,
                    **self._settings.client_options(),
                )
                try:
                    await self._producer.start()
                except BaseException:
                    self._discard(self._producer)
                    raise
            return self._producer

    def _discard(self, producer: Any) -> None:
        if producer is not None and producer is self._producer:
            self._producer = None
            self._in_background(producer.stop())

    def _in_background(self, stopping: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """aiokafka's shutdown can raise, let a CancelledError out, or wait for its requests to time out."""

        async def stop() -> None:
            await asyncio.gather(stopping, return_exceptions=True)

        task = asyncio.create_task(stop())
        self._stopping.add(task)
        task.add_done_callback(self._stopping.discard)
        return task

    async def _create_topics(self) -> None:
        if self._has_topics:
            return
        async with asyncio.timeout(_START_SECONDS), self.admin() as admin:
            await kafka_topics.create_missing(admin, self._settings, self._retention)
        self._has_topics = True

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[Any]:
        admin = AIOKafkaAdminClient(request_timeout_ms=_REQUEST_SECONDS * 1000, **self._settings.client_options())
        try:
            try:
                await admin.start()
            except errors.KafkaConnectionError:
                raise errors.KafkaConnectionError(await kafka_refusals.explain(self._settings)) from None
            yield admin
        finally:
            self._in_background(admin.close())

    @contextmanager
    def as_outage(self) -> Iterator[None]:
        try:
            yield
        except errors.KafkaError as error:
            self._has_topics = False
            raise ConnectionError(f"Kafka (DUELY_KAFKA_BOOTSTRAP): {error}") from error


async def _stop_consumer(consumer: Any) -> None:
    try:
        await consumer.stop()
    finally:
        # With a broker away, stop() breaks off before this, and there is no public way to it.
        await consumer._client.close()
