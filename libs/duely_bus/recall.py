"""Reads a topic's forgotten stretch again, for a service that catches up after a finding."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic

import msgspec

from duely_bus.transport import Message, Transport
from duely_contracts.topics import Body, Topic
from duely_platform.db.database import Transaction
from duely_platform.recovery.findings import Finding, add_to_do
from duely_platform.recovery.hold import Recovery
from duely_platform.work.halving import in_halves

log = logging.getLogger(__name__)

# Postgres's clock says when the stretch began, and the senders' clocks say when each message was published.
_CLOCKS_DIFFER = timedelta(minutes=1)
_NOT_READ_BACK = (
    "These messages could not be read back, for a cause that is in the log, so what they said stays forgotten. "
    "Each is named by its topic and its key: a partner, schedule, run or batch. Have partners look at those."
)


@dataclass(frozen=True)
class Recall(Generic[Body]):
    """`apply` gets each key's messages in order, some of which the data remembers. It must be safe to repeat."""

    topic: Topic[Body]
    apply: Callable[[Transaction, Finding, Sequence[Body]], Awaitable[None]]

    async def read(self, recovery: Recovery, transport: Transport, finding: Finding) -> None:
        if not recovery.has_stream():  # A stranger's messages would be those of another installation.
            return
        decoder = msgspec.json.Decoder(self.topic.type)

        async def apply(some: Sequence[tuple[Message, Body]]) -> None:
            async with recovery.db.transaction() as tx:
                await self.apply(tx, finding, [body for _, body in some])

        async def give_up(one: tuple[Message, Body], error: Exception) -> None:
            """One message must not keep every partner on hold for ever."""
            name = f"{self.topic.name} {one[0].key.decode(errors='replace')}"
            log.error("%s could not read back a message: %s", recovery.service, name, exc_info=error)
            await add_to_do(recovery.db, finding, "not_read_back", _NOT_READ_BACK, [name])

        async def deliver(messages: Sequence[Message]) -> None:
            decoded = []
            for message in messages:
                # What cannot be read had no effect the first time either.
                with suppress(ValueError, msgspec.DecodeError, RecursionError):
                    decoded.append((message, decoder.decode(message.value)))
            if decoded:
                await in_halves(decoded, apply, give_up)

        await transport.replay(self.topic.name, finding.since - _CLOCKS_DIFFER, deliver)
