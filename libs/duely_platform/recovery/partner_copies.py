"""Keeps the gateway's copy of each partner, and gives the copies back. They are the gateway's witness."""

from uuid import UUID

import msgspec
from fastapi import Response
from pydantic import BaseModel

from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router

sql = load_sql(__file__, "partner_copies")

PATH = "/internal/partner-copies"
PAGE = 200

router = new_router(PATH)


class NewCopy(BaseModel):
    version: int
    content: str


class KeptCopy(msgspec.Struct):
    id: UUID
    version: int
    content: str


_page = sql.rows("page", KeptCopy)


@router.put("/{id}", status_code=204)
async def keep_copy(db: Db, id: UUID, copy: NewCopy) -> None:
    await sql.keep_if_newer(db, id=id, **dict(copy))


@router.get("")
async def list_copies(db: Db, after: UUID) -> Response:
    return Response(msgspec.json.encode(await _page(db, after=after, limit=PAGE)), media_type="application/json")
