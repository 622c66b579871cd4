"""What Kafka remembers of one service."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from aiokafka import TopicPartition

from duely_bus import kafka_reading
from duely_bus.kafka import KafkaTransport
from duely_bus.transport import Message
from duely_bus.witness.stored import Partition
from duely_contracts.topics import WITNESS, WITNESSED

_ANSWER_SECONDS = 30
# Replicas publish their counts in any order, so the highest is among the last few.
_LAST_RECORDS = 32


class Record(msgspec.Struct):
    id: str
    count: int  # 0 until the database has stored the id


class Span(NamedTuple):
    start: int
    end: int
    committed: int  # by the service's consumer group; 0 if there is none


@dataclass(frozen=True)
class Testimony:
    cluster: str
    record: Record | None
    spans: dict[Partition, Span]
    has_dropped_records: bool

    @property
    def link(self) -> str:
        return f"{self.cluster} {self.record.id if self.record else 'empty'}"


async def hear(kafka: KafkaTransport, service: str, topics: Sequence[str]) -> Testimony:
    with kafka.as_outage():
        spans = {}
        partitions = {topic: await kafka.partitions(topic) for topic in topics}
        witness = await _partition_of(kafka, service)
        async with asyncio.timeout(_ANSWER_SECONDS), kafka.admin() as admin, kafka.reader() as reader:
            for topic, own in partitions.items():
                committed = await admin.list_consumer_group_offsets(kafka.group_id(topic, service), partitions=own)
                if len(committed) < len(own):  # aiokafka drops the error of a coordinator that is still loading.
                    raise ConnectionError("Kafka (DUELY_KAFKA_BOOTSTRAP) has not loaded its consumer groups yet")
                starts, ends = await reader.beginning_offsets(own), await reader.end_offsets(own)
                for one in own:
                    spans[topic, one.partition] = Span(starts[one], ends[one], max(committed[one].offset, 0))
            cluster = (await admin.describe_cluster()).get("cluster_id") or ""
            record = await _last_record(reader, witness, service)
            return Testimony(cluster, record, spans, (await reader.beginning_offsets([witness]))[witness] > 0)


async def offsets_at(kafka: KafkaTransport, topics: Sequence[str], instant: datetime) -> dict[Partition, int]:
    found: dict[Partition, int] = {}
    with kafka.as_outage():
        async with asyncio.timeout(_ANSWER_SECONDS), kafka.reader() as reader:
            for topic in topics:
                offsets = await kafka_reading.offsets_at(reader, await kafka.partitions(topic), instant)
                found |= {(topic, one.partition): offset for one, offset in offsets.items()}
    return found


async def tell(kafka: KafkaTransport, service: str, record: Record) -> None:
    with kafka.as_outage():
        partition = (await _partition_of(kafka, service)).partition
    await kafka.publish(WITNESS, [Message(service.encode(), msgspec.json.encode(record))], partition)


async def _partition_of(kafka: KafkaTransport, service: str) -> TopicPartition:
    partitions = await kafka.partitions(WITNESS, afresh=False)
    return partitions[WITNESSED.index(service) % len(partitions)]


async def _last_record(reader: Any, partition: TopicPartition, service: str) -> Record | None:
    records: list[Record] = []

    async def keep(messages: Sequence[Message]) -> None:
        for message in messages:
            with suppress(ValueError, msgspec.DecodeError, RecursionError):
                if message.key == service.encode():
                    records.append(msgspec.json.decode(message.value, type=Record))

    start = (await reader.beginning_offsets([partition]))[partition]
    end = (await reader.end_offsets([partition]))[partition]
    for first in (max(start, end - _LAST_RECORDS), start):
        await kafka_reading.read(reader, {partition: range(first, end)}, keep)
        if records:
            return max((one for one in records if one.id == records[-1].id), key=lambda one: one.count)
    return None
