"""Fills a page of schedules from whichever side has the fewest to go through.

One side is a walk in the order of the list, which stops when the page is full. The other is all the schedules of the
rarest filter, which no index has in that order. Postgres cannot tell which is shorter, so they take turns with longer
and longer steps.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Protocol
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.paging import PAGE_BYTES, PageRequest, cursor_after
from duely_scheduler.schedules.row import ListedSchedule

sql = load_sql(__file__, "finding")

_GROWTH = 4
_LONGEST_STEP = 30_000
# Counting a filter's schedules costs about this much less than a step of the walk.
_CHEAPER = 8


class _Place(Protocol):
    id: UUID

    @property
    def cursor(self) -> str: ...


class Walk(Protocol):
    async def next(self, tx: Transaction, most: int) -> Sequence[_Place]: ...

    async def among(self, tx: Transaction, ids: list[UUID]) -> Sequence[_Place]:
        """Those of `ids` that the walk has yet to reach, in its order."""


class _Created(Struct, gc=False):
    id: UUID
    created_at: datetime

    @property
    def cursor(self) -> str:
        return cursor_after(self.created_at, self.id)


_newest = sql.rows("newest", _Created)
_newest_among = sql.rows("newest_among", _Created)
_read = sql.rows("read", ListedSchedule)


class Newest:
    """A walk through the plain list."""

    def __init__(self, where: dict[str, Any], paging: PageRequest) -> None:
        self._params = where | paging.newest_first()

    async def next(self, tx: Transaction, most: int) -> list[_Created]:
        if places := await _newest(tx, **self._params, most=most):
            self._params |= {"before_at": places[-1].created_at, "before_id": places[-1].id}
        return places

    async def among(self, tx: Transaction, ids: list[UUID]) -> list[_Created]:
        return await _newest_among(tx, **self._params, ids=ids)


async def page(db: Database, walk: Walk, where: dict[str, Any], limit: int) -> list[ListedSchedule]:
    async with db.snapshot() as tx:
        found = await _find(tx, walk, where, limit + 1)
        rows = await _read(tx, ids=[place.id for place in found[:limit]], page_bytes=PAGE_BYTES)
    for number, row in enumerate(rows):
        row.cursor, row.has_next = found[number].cursor, number + 1 < len(found)
    return rows


async def count(db: Database, walk: Walk, where: dict[str, Any], most: int) -> int:
    async with db.snapshot() as tx:
        return len(await _find(tx, walk, where, most))


async def _find(tx: Transaction, walk: Walk, where: dict[str, Any], wanted: int) -> list[_Place]:
    found: list[_Place] = []
    step = wanted
    while True:
        places = await walk.next(tx, step)
        found += await _matching(tx, places, where, wanted - len(found))
        if len(found) == wanted or len(places) < step:
            return found
        step = min(max(step, 100) * _GROWTH, _LONGEST_STEP)
        if (ids := await sql.of_rarest_filter(tx, **where, most=step * _CHEAPER)) is not None:
            return found + await _matching(tx, await walk.among(tx, list(set(ids))), where, wanted - len(found))


async def _matching(tx: Transaction, places: Sequence[_Place], where: dict[str, Any], limit: int) -> list[_Place]:
    numbers = await sql.matching(tx, **where, ids=[place.id for place in places], limit=limit)
    return [places[number - 1] for number in numbers]
