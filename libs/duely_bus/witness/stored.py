"""What a service's database remembers of Kafka."""

from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_bus.transport import LostPlace
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "stored")

# A topic, without the prefix, and a partition's number.
Partition = tuple[str, int]


class Link(Struct):
    link: str | None
    stranger: str | None
    proposed: UUID
    count: int
    counted_at: datetime | None


class Offset(Struct):
    topic: str
    partition: int
    next: int
    explained: int = 0


read_link = sql.one_row("link", Link)
_offsets = sql.rows("offsets", Offset)


async def read_offsets(db: Database | Transaction) -> dict[Partition, Offset]:
    return {(row.topic, row.partition): row for row in await _offsets(db)}


async def next_offsets(db: Database, topic: str) -> dict[int, int]:
    return {row.partition: row.next for row in await _offsets(db) if row.topic == topic}


async def advance(topic: str, read: Mapping[int, range], db: Database | Transaction) -> None:
    starts, stops = [one.start for one in read.values()], [one.stop for one in read.values()]
    if await sql.advance(db, topic=topic, partitions=list(read), starts=starts, stops=stops) < len(read):
        raise LostPlace(f"the database lacks messages of {topic} that it had stored")
