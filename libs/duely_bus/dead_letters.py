"""Messages that could not be handled, each kept alone with its error until the operator redrives it."""

import hashlib
import logging
from datetime import datetime, timedelta
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_bus.transport import Message
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.error_text import storable

log = logging.getLogger(__name__)
sql = load_sql(__file__, "dead_letters")

OUTBOX = "outbox"


class StoredLetter(Struct):
    id: UUID
    queue: str
    topic: str
    key: bytes
    value: bytes
    error: str
    created_at: datetime


class TakenLetter(StoredLetter):
    age: timedelta


class ListedLetter(StoredLetter):
    has_next: bool


class _Owned(Struct):
    partner_id: UUID | None = None
    partnerid: UUID | None = None  # as an event spells it


page = sql.rows("page", ListedLetter)
take = sql.row_or_none("take", TakenLetter)


async def bury(tx: Database | Transaction, queue: str, topic: str, message: Message, error: str) -> None:
    # The id comes from the content, so a replayed topic adds no second letter.
    digest = hashlib.sha256(b"\0".join([queue.encode(), topic.encode(), message.key, message.value])).digest()
    id_ = UUID(bytes=digest[:16], version=5)
    await sql.bury(
        tx,
        id=id_,
        queue=queue,
        topic=topic,
        **message._asdict(),
        error=storable(error),
        partner_id=_partner_of(message),
    )
    log.error("dead letter %s in queue %s: %s", id_, queue, error)


def _partner_of(message: Message) -> UUID | None:
    try:
        owned = msgspec.json.decode(message.value, type=_Owned)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None
    return owned.partner_id or owned.partnerid
