"""The rows of partners and keys, and the statements that return them."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from msgspec import Struct

from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "store")

KeyRole = Literal["read", "report", "approve", "operate", "admin"]


class StoredPartner(Struct):
    id: UUID
    name: str
    handlers: list[str]
    suspended: bool
    email_recipients: list[str]
    requests_per_second: int | None
    suspensions: str
    closed_at: datetime | None
    # Counts the changes that the services are told of.
    version: int
    created_at: datetime


class CallingPartner(StoredPartner):
    key_id: UUID
    key_name: str | None
    role: KeyRole
    key_expires_at: datetime | None
    has_expired: bool
    within_rate: bool


class UntoldPartner(StoredPartner):
    service: str


class StoredKey(Struct):
    id: UUID
    name: str | None
    role: KeyRole
    last_four: str
    expires_at: datetime | None
    created_at: datetime
    revoked_at: datetime | None


create_partner = sql.one_row("create_partner", StoredPartner)
create_first_partner = sql.row_or_none("create_first_partner", StoredPartner)
find_first_partner = sql.row_or_none("find_first_partner", StoredPartner)
find_partner = sql.row_or_none("find_partner", StoredPartner)
page_partners = sql.rows("page_partners", StoredPartner)
lock_partner = sql.row_or_none("lock_partner", StoredPartner)
untold_partners = sql.rows("untold_partners", UntoldPartner)

add_key = sql.one_row("add_key", StoredKey)
authenticate = sql.row_or_none("authenticate", CallingPartner)
page_keys = sql.rows("page_keys", StoredKey)
find_key = sql.row_or_none("find_key", StoredKey)
