"""Writes messages in the transaction that caused them. Many share one row."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import TypeVar

import msgspec
from cramjam import lz4

from duely_bus.transport import Message
from duely_contracts import event_packs
from duely_contracts.topics import Body, Topic
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "outbox")

SIGNAL = "outbox"
_ROW_BYTES = 512 * 1024
_STATEMENT_BYTES = 4 * 1024 * 1024

Item = TypeVar("Item")


class OutboxRow(msgspec.Struct):
    id: int
    topic: str
    messages: bytes
    unpacked_bytes: int | None  # None if it is not compressed
    created_at: datetime

    def unpack(self) -> list[Message]:
        row = self.messages if self.unpacked_bytes is None else lz4.decompress_block(self.messages)
        written_at = self.created_at.timestamp()
        return [Message(fields[0], fields[1], written_at) for fields in msgspec.msgpack.decode(row)]


oldest = sql.rows("oldest", OutboxRow)


async def send(tx: Transaction, topic: Topic[Body], bodies: Iterable[Body], yields: bool = False) -> None:
    """Later messages may overtake those that yield, unless they yield too."""
    encode, key_of = msgspec.json.encode, attrgetter(topic.key)
    await send_encoded(tx, topic.name, ((str(key_of(one)).encode(), encode(one)) for one in bodies), yields)


async def send_encoded(
    tx: Transaction, topic: str, messages: Iterable[tuple[bytes, bytes]], yields: bool = False
) -> None:
    """Takes each message's key and value."""
    rows = map(msgspec.msgpack.encode, in_groups(messages, lambda message: len(message[1]), _ROW_BYTES))
    for some in in_groups(rows, len, _STATEMENT_BYTES):
        packed = [bytes(lz4.compress_block(row)) for row in some]
        await sql.write(tx, topic=topic, yields=yields, rows=packed, sizes=list(map(len, some)))
        tx.wake(SIGNAL)


def one_by_one(messages: Iterable[Message]) -> list[Message]:
    """With each pack of events taken apart."""
    single = []
    for message in messages:
        if message.key == event_packs.KEY:
            single += [Message(key, value, message.written_at) for key, value in event_packs.unpacked(message.value)]
        else:
            single.append(message)
    return single


def in_groups(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Consecutive groups whose sizes add up to at most `limit`. A larger item stands alone."""
    group: list[Item] = []
    total = 0
    for item in items:
        if (total := total + (own := size(item))) > limit and group:
            yield group
            group, total = [], own
        group.append(item)
    if group:
        yield group
