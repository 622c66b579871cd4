"""A delivery as the log shows it, and the statements that return it."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_notifier.deliveries.models import DeliveryState
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "store")


class LoggedDelivery(Struct):
    id: UUID
    subscription_id: UUID
    event_id: UUID
    type: str
    subject: UUID
    sequence: int
    state: DeliveryState
    attempt: int
    status: int | None
    error: str | None
    next_attempt_at: datetime | None
    created_at: datetime
    finished_at: datetime | None


class DeliveryWithBody(LoggedDelivery):
    body: bytes
    reply: str | None


class Retriable(Struct):
    id: UUID
    subscription_id: UUID


page = sql.rows("page", LoggedDelivery)
find = sql.row_or_none("find", DeliveryWithBody)
retriable = sql.rows("retriable", Retriable)
