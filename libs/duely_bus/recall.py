"""Reads a topic's forgotten stretch again, for a service that catches up after a finding."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic

import msgspec

from duely_bus.transport import Message, Transport
from duely_contracts.topics import Body, Topic
from duely_platform.db.database import Transaction
from duely_platform.recovery.findings import Finding
from duely_platform.recovery.hold import Recovery

# Postgres's clock says when the stretch began, and the senders' clocks say when each message was published.
_CLOCKS_DIFFER = timedelta(minutes=1)


@dataclass(frozen=True)
class Recall(Generic[Body]):
    """`apply` gets each key's messages in order, some of which the data remembers. It must be safe to repeat."""

    topic: Topic[Body]
    apply: Callable[[Transaction, Finding, Sequence[Body]], Awaitable[None]]

    async def read(self, recovery: Recovery, transport: Transport, finding: Finding) -> None:
        if not recovery.has_stream():  # A stranger's messages would be those of another installation.
            return
        decoder = msgspec.json.Decoder(self.topic.type)

        async def deliver(messages: Sequence[Message]) -> None:
            bodies = []
            for message in messages:
                # What cannot be read had no effect the first time either.
                with suppress(ValueError, msgspec.DecodeError, RecursionError):
                    bodies.append(decoder.decode(message.value))
            if bodies:
                async with recovery.db.transaction() as tx:
                    await self.apply(tx, finding, bodies)

        await transport.replay(self.topic.name, finding.since - _CLOCKS_DIFFER, deliver)
