"""Reads topics outside any consumer group."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from duely_bus.kafka_records import poll
from duely_bus.transport import Deliver

_ANSWER_SECONDS = 30


async def offsets_at(reader: Any, partitions: Sequence[Any], instant: datetime) -> dict[Any, int]:
    """Of each partition's first message since then, or else its end."""
    ends = await reader.end_offsets(partitions)
    found = await reader.offsets_for_times(dict.fromkeys(partitions, max(0, int(instant.timestamp() * 1000))))
    return {one: found[one].offset if found.get(one) else ends[one] for one in partitions}


async def replay(reader: Any, partitions: Sequence[Any], since: datetime, deliver: Deliver) -> None:
    async with asyncio.timeout(_ANSWER_SECONDS):
        reader.assign(partitions)
        ends = await reader.end_offsets(partitions)
        for partition, offset in (await offsets_at(reader, partitions, since)).items():
            reader.seek(partition, offset)
    while True:
        async with asyncio.timeout(_ANSWER_SECONDS):
            reader.pause(*[one for one in partitions if await reader.position(one) >= ends[one]])
            if len(reader.paused()) == len(partitions):
                return
            messages, *_ = await poll(reader)
        if messages:
            await deliver(messages)
