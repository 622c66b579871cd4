"""Reads stretches of a topic, outside any consumer group."""

import asyncio
from collections.abc import Mapping, Sequence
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
        starts, ends = await offsets_at(reader, partitions, since), await reader.end_offsets(partitions)
    await read(reader, {one: range(starts[one], ends[one]) for one in partitions}, deliver)


async def read(reader: Any, wanted: Mapping[Any, range], deliver: Deliver) -> None:
    """It may hand over some later messages too."""
    left = {partition: offsets for partition, offsets in wanted.items() if offsets}
    if left:
        reader.assign(list(left))
    for partition, offsets in left.items():
        reader.seek(partition, offsets.start)
    while left:
        async with asyncio.timeout(_ANSWER_SECONDS):
            messages, _ = await poll(reader)
            for partition in [one for one in left if await reader.position(one) >= left[one].stop]:
                reader.pause(partition)
                del left[partition]
        if messages:
            await deliver(messages)
