"""Writes what a topic delivers to the service's own tables."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Generic

import msgspec

from duely_bus import dead_letters, outbox, spans
from duely_bus.transport import Message, Poll
from duely_contracts.topics import Body, Topic
from duely_platform.db.database import Database, Transaction
from duely_platform.error_text import describe
from duely_platform.work.halving import in_halves

# About how many rows one transaction of an inbox may write. A single message can stand for many more.
MOST_ROWS = 5000

NoteDone = Callable[[Database | Transaction], Awaitable[None]]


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
    # How far retention has reached. The setting cannot tell, since it may have been shorter before.
    removed_before: Callable[[Database | Transaction], Awaitable[datetime | None]] | None = None
    # Leaves out the messages that are of no use, more cheaply than by decoding them.
    sift: Callable[[Database, Sequence[Message]], Awaitable[Sequence[Message]]] | None = None

    def decode(self, value: bytes) -> Body:
        value.decode()  # msgspec does not look inside text that it passes through
        return self._decoder.decode(value)

    @cached_property
    def _decoder(self) -> msgspec.json.Decoder[Body]:
        return msgspec.json.Decoder(self.topic.type)

    async def deliver(
        self, db: Database, retention: timedelta, messages: Sequence[Message], note_done: NoteDone | None = None
    ) -> None:
        """`note_done` is called once all are stored: in the last transaction, unless they had to be taken apart."""
        began = time.time_ns()
        is_from_broker = isinstance(messages, Poll)
        messages = await self.sift(db, messages) if self.sift else messages
        messages = messages if is_from_broker else outbox.one_by_one(messages)
        oldest = 0 if self.takes_old else await self.oldest(db, retention)
        decoded = []
        for message in messages:
            try:
                _refuse_older(message.written_at, oldest)
                decoded.append((message, self.decode(message.value)))
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                await self._bury(db, message, error)

        async def apply(some: Sequence[tuple[Message, Body]]) -> None:
            nonlocal note_done
            is_whole = len(some) == len(decoded)
            await self._apply(db, some, note_done if is_whole else None)
            note_done = None if is_whole else note_done

        if decoded:
            await in_halves(decoded, apply, lambda one, error: self._bury(db, one[0], error))
            spans.received(self.topic.name, [message for message, _ in decoded], began)
        if note_done:
            await note_done(db)

    async def oldest(self, db: Database | Transaction, retention: timedelta) -> float:
        """The time from which a message would be known as a repeat."""
        removed_before = await self.removed_before(db) if self.removed_before else None
        return max(time.time() - retention.total_seconds(), removed_before.timestamp() if removed_before else 0)

    async def _apply(self, db: Database, some: Sequence[tuple[Message, Body]], note_done: NoteDone | None) -> None:
        bodies: Sequence[Body] = [body for _, body in some]
        written_at = min((message.written_at for message, _ in some if message.written_at), default=None)
        while bodies:
            async with db.transaction() as tx:
                bodies = await self.apply(tx, bodies)
                # A replica with a shorter retention may just have removed what this is a repeat of.
                if self.removed_before and (removed_before := await self.removed_before(tx)):
                    _refuse_older(written_at, removed_before.timestamp())
                if note_done and not bodies:
                    await note_done(tx)

    async def _bury(self, db: Database, message: Message, error: Exception) -> None:
        await dead_letters.bury(db, self.queue, self.topic.name, message, describe(error))


def _refuse_older(written_at: float | None, oldest: float) -> None:
    """What would recognise it as a repeat may have been removed by now."""
    if written_at is not None and written_at < oldest:
        raise ValueError("it is older than the retention period")
