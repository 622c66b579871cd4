"""Writes what a topic delivers to the service's own tables."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from typing import Generic

import msgspec

from duely_bus import dead_letters, spans
from duely_bus.transport import Message
from duely_contracts.topics import Body, Topic
from duely_platform.db.database import Database, Transaction
from duely_platform.error_text import describe
from duely_platform.work.halving import in_halves

# About how many rows one transaction of an inbox may write. A single message can stand for many more.
MOST_ROWS = 5000


@dataclass(frozen=True)
class Inbox(Generic[Body]):
    """`apply` writes up to `MOST_ROWS`, and returns the messages that are left for the next transaction.

    It must be safe to repeat. A message that it cannot take becomes a dead letter in `queue`.
    So does one from before the retention period, unless the inbox `takes_old`.
    """

    queue: str
    topic: Topic[Body]
    apply: Callable[[Transaction, Sequence[Body]], Awaitable[Sequence[Body]]]
    takes_old: bool = False

    def decode(self, value: bytes) -> Body:
        value.decode()  # msgspec does not look inside text that it passes through
        return self._decoder.decode(value)

    @cached_property
    def _decoder(self) -> msgspec.json.Decoder[Body]:
        return msgspec.json.Decoder(self.topic.type)

    async def deliver(self, db: Database, retention: timedelta, messages: Sequence[Message]) -> None:
        began = time.time_ns()
        oldest = 0 if self.takes_old else time.time() - retention.total_seconds()
        decoded = []
        for message in messages:
            try:
                # What would recognise it as a repeat may have been removed by now.
                if message.written_at is not None and message.written_at < oldest:
                    raise ValueError("it is older than the retention period")
                decoded.append((message, self.decode(message.value)))
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                await self._bury(db, message, error)
        if decoded:
            await in_halves(decoded, partial(self._apply, db), lambda one, error: self._bury(db, one[0], error))
            spans.received(self.topic.name, [message for message, _ in decoded], began)

    async def _apply(self, db: Database, decoded: Sequence[tuple[Message, Body]]) -> None:
        bodies: Sequence[Body] = [body for _, body in decoded]
        while bodies:
            async with db.transaction() as tx:
                bodies = await self.apply(tx, bodies)

    async def _bury(self, db: Database, message: Message, error: Exception) -> None:
        await dead_letters.bury(db, self.queue, self.topic.name, message, describe(error))
