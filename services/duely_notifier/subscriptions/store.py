"""A subscription's row, and the statements that return it."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "store")


class StoredSubscription(Struct):
    id: UUID
    events: list[str]
    job_id: UUID | None
    job: str | None
    schedule_id: UUID | None
    url: str | None
    email_to: list[str] | None
    listener: str | None
    secret: bytes
    disabled_at: datetime | None
    disabled_reason: str | None
    suspended: bool
    withheld: list[str]
    failing_since: datetime | None
    created_at: datetime
    version: int


class ListedSubscription(StoredSubscription):
    has_next: bool


insert = sql.one_row("insert", StoredSubscription)
find = sql.row_or_none("find", StoredSubscription)
find_and_lock = sql.row_or_none("find_and_lock", StoredSubscription)
page = sql.rows("page", ListedSubscription)
set_secret = sql.one_row("set_secret", StoredSubscription)
delete = sql.row_or_none("delete", StoredSubscription)
