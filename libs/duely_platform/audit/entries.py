"""Stores and reads one service's audit entries. An entry is written in the transaction of its change."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from uuid import UUID, uuid5

import msgspec
from fastapi import Response
from msgspec import Struct
from pydantic import BaseModel

from duely_platform.audit.changes import Change, Fields, change
from duely_platform.db.database import Database, Transaction
from duely_platform.db.dry_run import current_dry_run
from duely_platform.db.sql import columns, load_sql
from duely_platform.http.caller import current_caller
from duely_platform.http.request_id import current_request_id
from duely_platform.http.routing import Db, new_router

sql = load_sql(__file__, "entries")

PATH = "/internal/audit"
SIGNAL = "audited"
# The gateway holds a page of each service at once.
_PAGE_BYTES = 1024 * 1024

router = new_router(PATH)


class StoredEntry(Struct):
    id: UUID
    at: datetime
    action: str
    subject: UUID | None
    key_id: UUID | None
    key_name: str | None
    request_id: str | None
    before: str | None
    after: str | None
    count: int | None


class ListedEntry(StoredEntry):
    has_next: bool


class Wanted(BaseModel):
    owner: UUID
    subjects: list[UUID] | None
    key_ids: list[UUID] | None
    since: datetime | None
    until: datetime | None
    before_at: datetime
    before_id: UUID
    limit: int


_page = sql.rows("page", ListedEntry)


async def record(
    tx: Transaction, action: str, subject: UUID, before: Fields | None = None, after: Fields | None = None
) -> None:
    """The entry of this request's one change. There is none if `before` and `after` are both given, and alike."""
    if made := change(action, subject, before, after):
        await _add(tx, made, None)


async def record_many(
    tx: Transaction,
    action: str,
    count: int,
    about: Fields | None = None,
    parts: Iterable[Change | None] = (),
    subject: UUID | None = None,
) -> None:
    """The one entry of a request that has changed `count` things. Call it in each of the request's transactions.

    `about` is its filter or its options. Give `parts` only for things that the request names, so that they are bounded.
    """
    if count and (made := change(action, subject, None, about or {})):
        await _add(tx, made, count)
    if own := [part for part in parts if part]:
        await sql.add_parts(tx, **_who(), **columns(("actions", "subjects", "befores", "afters"), own))


async def record_own(tx: Transaction, changes: Iterable[tuple[UUID, Change | None]]) -> None:
    """Changes that Duely made with no request, each with its owner. They are listed under their subjects."""
    if rows := [(owner, *made) for owner, made in changes if made]:
        await sql.add_own(tx, **columns(("owners", "actions", "subjects", "befores", "afters"), rows))


async def page(db: Database, wanted: Wanted) -> list[ListedEntry]:
    return await _page(db, **dict(wanted), page_bytes=_PAGE_BYTES)


@router.post("")
async def list_entries(db: Db, wanted: Wanted) -> Response:
    return Response(msgspec.json.encode(await page(db, wanted)), media_type="application/json")


async def _add(tx: Transaction, made: Change, count: int | None) -> None:
    caller = current_caller.get()
    assert caller, "only a request is audited"
    if tried := current_dry_run.get():
        tried.before |= msgspec.json.decode(made.before or "{}", type=dict[str, msgspec.Raw])
        tried.after |= msgspec.json.decode(made.after or "{}", type=dict[str, msgspec.Raw])
    await sql.add(tx, id=uuid5(caller.change_id, made.action), **_who(), **made._asdict(), count=count)
    tx.wake(SIGNAL)


def _who() -> dict[str, Any]:
    caller = current_caller.get()
    assert caller, "only a request is audited"
    key = {"key_id": caller.key_id, "key_name": caller.key_name}
    return {"owner": caller.owner, **key, "request_id": current_request_id()}
