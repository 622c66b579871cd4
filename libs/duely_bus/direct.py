"""The transport of `duely up` without a broker: a publish returns when the consumers have committed."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from duely_bus.transport import Deliver, Message, Offsets
from duely_contracts.topics import UNREAD


class DirectTransport:
    def __init__(self) -> None:
        self._consumers: defaultdict[str, dict[str, Deliver]] = defaultdict(dict)
        self._joined: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)

    async def publish(self, topic: str, messages: Sequence[Message]) -> list[tuple[Message, str]]:
        if topic in UNREAD:
            return []
        # With no broker to hold them, messages stay in the outbox until their consumer has started.
        await self._joined[topic].wait()
        for deliver in list(self._consumers[topic].values()):
            await deliver(messages)
        return []

    async def consume(self, topic: str, group: str, deliver: Deliver, offsets: Offsets | None = None) -> None:
        self._consumers[topic][group] = deliver
        self._joined[topic].set()
        try:
            await asyncio.Future()
        finally:
            del self._consumers[topic][group]
            if not self._consumers[topic]:
                self._joined[topic].clear()

    async def replay(self, topic: str, since: datetime, deliver: Deliver) -> None:
        """Nothing is kept."""

    async def lag(self, topic: str, group: str) -> float:
        return 0  # what has not been taken is still in the outbox

    async def close(self) -> None:
        """There is nothing to release."""
