"""Messages as Kafka's records. They go in whole batches: aiokafka's `send` costs more for each than all else."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from zlib import crc32

from duely_bus.transport import Message

# Not the record's timestamp, by which Kafka would at once drop what had waited long in an outbox.
_WRITTEN_AT = "duely-written-at"
POLL_BYTES = 4 * 1024 * 1024
_POLL_MESSAGES = 2000
_POLL_WAIT_MS = 5000
# Records are unpacked as they are taken, and any of them can be a megabyte.
_TAKEN_AT_ONCE = 8
_SMALL_AT_ONCE = 64
_BURST_BYTES = 8 * 1024


def by_partition(messages: Sequence[Message], partitions: int) -> dict[int, list[Message]]:
    """By CRC-32 of the key, as librdkafka does it. aiokafka's own hash is written in Python."""
    groups = defaultdict(list)
    for message in messages:
        groups[crc32(message.key) % partitions].append(message)
    return groups


async def send_in_order(producer: Any, topic: str, partition: int, messages: Sequence[Message]) -> None:
    """A batch is acknowledged before the next is sent, so none overtakes one that failed."""
    batch = producer.create_batch()
    for key, value, written_at in messages:
        headers = [(_WRITTEN_AT, b"%d" % (written_at * 1000))] if written_at else []
        # An empty batch takes a message of any size.
        while batch.append(timestamp=None, key=key, value=value, headers=headers) is None:
            await (await producer.send_batch(batch, topic, partition=partition))
            batch = producer.create_batch()
    await (await producer.send_batch(batch, topic, partition=partition))


async def poll(consumer: Any, all_small: bool = False) -> tuple[list[Message], dict[Any, int]]:
    """The next messages, and the offsets to commit after them. Kafka's own limit counts compressed bytes."""
    messages: list[Message] = []
    offsets, size, wait_ms = {}, 0, _POLL_WAIT_MS
    while size < POLL_BYTES and len(messages) < _POLL_MESSAGES:
        taken = await consumer.getmany(timeout_ms=wait_ms, max_records=_SMALL_AT_ONCE if all_small else _TAKEN_AT_ONCE)
        if not taken:
            break
        wait_ms = 0
        for partition, records in taken.items():
            messages += map(_message_of, records)
            size += sum(record.serialized_value_size for record in records)
            offsets[partition] = records[-1].offset + 1
    return messages, offsets


def is_part_of_a_burst(polled: Sequence[Message]) -> bool:
    """More than a trickle, and not a full poll, after which more is waiting."""
    return len(polled) < _POLL_MESSAGES and _BURST_BYTES < sum(len(one.value) for one in polled) < POLL_BYTES


def _message_of(record: Any) -> Message:
    given = dict(record.headers).get(_WRITTEN_AT) or b""
    milliseconds: int = int(given) if given.isdigit() and len(given) < 14 else record.timestamp
    return Message(record.key or b"", record.value or b"", milliseconds / 1000)
