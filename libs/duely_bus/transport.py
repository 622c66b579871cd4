"""What the relay and the inboxes need from Kafka, or from its stand-in within one process."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

# Under Kafka's default of 1 MiB, with room for its framing.
LARGEST_MESSAGE = 1_000_000


class Message(NamedTuple):
    key: bytes
    value: bytes
    # When it entered the outbox. Whatever it caused is younger, however often it is sent.
    written_at: float | None = None


class Poll(list[Message]):
    """Messages from a broker, with the offsets that they cover in each partition."""

    def __init__(self, messages: Sequence[Message], offsets: Mapping[int, range]) -> None:
        super().__init__(messages)
        self.offsets = offsets


class LostPlace(ConnectionError):
    """A consumer cannot go on from where it was, so the database must be compared with the broker."""


Deliver = Callable[[Sequence[Message]], Awaitable[None]]
# Says where to begin in each partition.
Offsets = Callable[[], Awaitable[Mapping[int, int]]]


class Transport(Protocol):
    async def publish(self, topic: str, messages: Sequence[Message]) -> list[tuple[Message, str]]:
        """Return once the messages are safe, with those that can never be sent and why. An outage raises OSError."""

    async def consume(self, topic: str, group: str, deliver: Deliver, offsets: Offsets | None = None) -> None:
        """Hand over messages until cancelled or failing. Those that `deliver` did not return from come again."""

    async def replay(self, topic: str, since: datetime, deliver: Deliver) -> None:
        """Hand over what was published from `since` until now, as far as it has been kept."""

    async def lag(self, topic: str, group: str) -> float:
        """How many messages this process has yet to take."""

    async def close(self) -> None: ...
