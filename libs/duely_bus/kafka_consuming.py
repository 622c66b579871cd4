"""One consumer's polls. Its place in each partition comes from the database, and Kafka is told of it afterwards."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from aiokafka import ConsumerRebalanceListener, errors

from duely_bus.kafka_records import is_part_of_a_burst, poll
from duely_bus.transport import Deliver, LostPlace, Offsets, Poll

_COMMIT_SECONDS = 20
_REST_SECONDS = 0.1


class Reading(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: Any, stored_offsets: Offsets | None) -> None:
        self._consumer = consumer
        self._stored_offsets = stored_offsets
        # For each partition, the offset before which everything is known to be stored.
        self._stored: dict[Any, int] = {}
        self._error: Exception | None = None

    async def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        """Each poll has been committed by itself."""

    async def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        if not self._stored_offsets:
            return
        # Before the first wait, or aiokafka would start from Kafka's own offsets meanwhile.
        self._consumer.pause(*assigned)
        for partition in assigned:
            self._consumer.seek(partition, 0)
        try:
            offsets = await self._stored_offsets()
            for partition in assigned:
                if partition.partition not in offsets:
                    raise LostPlace(f"{partition.topic} has a new partition")
                self._stored[partition] = offsets[partition.partition]
                self._consumer.seek(partition, self._stored[partition])
            self._consumer.resume(*assigned)
        except Exception as error:
            self._error = error  # aiokafka would only log it.

    async def deliver_next(self, deliver: Deliver, unhurried: bool) -> None:
        if self._error:
            raise self._error
        try:
            messages, ends = await poll(self._consumer, all_small=unhurried)
        except errors.OffsetOutOfRangeError:
            raise LostPlace("Kafka no longer has the next message") from None
        if not messages:
            return
        await deliver(Poll(messages, {one.partition: range(self._stored.get(one, 0), ends[one]) for one in ends}))
        self._stored |= {one: max(end, self._stored.get(one, 0)) for one, end in ends.items()}
        # In a rebalance the commit fails, and the new owner goes by the database.
        with suppress(errors.CommitFailedError, errors.IllegalStateError):
            # Not `wait_for`, which drops a cancellation that comes just as the commit ends.
            async with asyncio.timeout(_COMMIT_SECONDS):
                await self._consumer.commit(ends)
        if unhurried and is_part_of_a_burst(messages):
            await asyncio.sleep(_REST_SECONDS)

    async def lag(self) -> float:
        partitions = list(self._consumer.assignment())
        starts, ends = await self._consumer.beginning_offsets(partitions), await self._consumer.end_offsets(partitions)
        return float(sum(max(0, ends[one] - max(self._stored.get(one, 0), starts[one])) for one in partitions))
