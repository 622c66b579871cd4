"""A subscription's row, and the statements that return it."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_contracts.job_directory import as_id
from duely_notifier.subscriptions.models import Format
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import Problem, not_found

sql = load_sql(__file__, "store")


class StoredSubscription(Struct):
    id: UUID
    name: str | None
    owner: str | None
    events: list[str]
    job_id: UUID | None
    job: str | None
    schedule_id: UUID | None
    url: str | None
    format: Format
    header_names: list[str]
    credentials: bytes | None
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


async def id_of(db: Database | Transaction, partner_id: UUID, id_or_name: str) -> UUID:
    id: UUID | None = as_id(id_or_name) or await sql.id_by_name(db, partner_id=partner_id, name=id_or_name)
    if id is None:
        raise Problem(404, f"there is no subscription named {id_or_name!r}")
    return id


async def existing(
    db: Database | Transaction, partner_id: UUID, id_or_name: str, lock: bool = False
) -> StoredSubscription:
    id = await id_of(db, partner_id, id_or_name)
    row = await (find_and_lock if lock else find)(db, partner_id=partner_id, id=id)
    if row is None:
        raise not_found("subscription", id)
    return row
