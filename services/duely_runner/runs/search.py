"""Reads the runs of a filter. One that no index settles is followed in steps, and only so far in one request."""

import re
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

import msgspec

from duely_contracts.job_directory import as_id, no_such_job
from duely_contracts.search import split_label
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.paging import PAGE_BYTES, PageRequest
from duely_runner.jobs import store as jobs
from duely_runner.policy.states import MOVES, State
from duely_runner.queue import terms
from duely_runner.runs import lines
from duely_runner.runs.filters import RunFilter
from duely_runner.runs.store import Position

sql = load_sql(__file__, "search")

Row = TypeVar("Row")
# One of the store's statements, which takes `ids`.
Read = Callable[..., Awaitable[list[Row]]]

# How many runs one request compares with its filter.
MOST_READ = 100_000
# Counting a day's terms stops here.
_MANY = 2000
# If more ids start with `q`, they are common enough to be met in the order of the list.
_MOST_IDS = 10_000
_FIRST_STEP = 500
_LOWEST_ID, _HIGHEST_ID = str(UUID(int=0)), str(UUID(int=2**128 - 1))
_is_id = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch


class _Match(Position, frozen=True, order=True, gc=False):
    state: State


_matches_among = sql.rows("matches_among", _Match)
_by_term = sql.rows("by_term", Position)

# Gives so many of the runs that may match, from before a position.
_Source = Callable[[Position, int], Awaitable[list[Position]]]


class _Span(NamedTuple):
    """The terms from `first` up to, but without, `last`."""

    first: bytes
    last: bytes


class Search:
    def __init__(self, partner_id: UUID, where: RunFilter, job_ids: list[UUID] | None) -> None:
        self.where = where
        pairs = [split_label(label) for label in where.label or ()]
        self._of_labels = [_Span(term, term + b"\0") for term in (terms.of_label(*pair) for pair in pairs)]
        # UTF-8 has no byte 0xff.
        self._of_q = _Span(terms.of_text(where.q), terms.of_text(where.q) + b"\xff") if where.q else None
        # As given too, because older runs were stored with their outer spaces.
        externals = where.external_id and list({text for one in where.external_id for text in (one, one.strip())})
        self._params: dict[str, Any] = {
            **dict(where),
            **dict(zip(("q_from", "q_to"), self._of_q or (None, None), strict=True)),
            **dict(zip(("id_from", "id_to"), _ids_starting(where.q), strict=True)),
            "partner_id": partner_id,
            "job_ids": job_ids,
            "states": list(set(where.state or MOVES)),
            "external_ids": externals,
            "pairs": [msgspec.json.encode({key: value}).decode() for key, value in pairs] or None,
        }

    async def page(self, db: Database, read: Read[Row], paging: PageRequest) -> tuple[list[Row], Position | None]:
        """One run more than the limit, if there is one. If the search gave up first, also where it got to."""
        asked = paging.newest_first()
        return await self._page(db, read, Position(asked["before_at"], asked["before_id"]), asked["limit"])

    async def pages(self, db: Database, read: Read[Any], size: int) -> AsyncIterator[list[Any]]:
        """All the runs. Each page is a transaction of its own, so a slow reader holds no connection and no snapshot."""
        before: Position | None = _top()
        while before:
            rows, gave_up_at = await self._page(db, read, before, size)
            before = Position(rows[-1].due_at, rows[-1].id) if rows else gave_up_at
            yield rows

    async def count(self, db: Database) -> tuple[dict[State, int], bool]:
        """And whether more runs may match than were counted."""
        async with reading(db) as tx:
            if (own := lines.Lines(self._params)).is_exact:
                return await own.count(tx), False
            found, gave_up_at = await self._walk(tx, own, _top(), MOST_READ + _MOST_IDS + 1)
        return Counter(run.state for run in found), gave_up_at is not None

    async def _page(
        self, db: Database, read: Read[Row], before: Position, limit: int
    ) -> tuple[list[Row], Position | None]:
        async with reading(db) as tx:
            found: Sequence[Position]
            if (own := lines.Lines(self._params)).is_exact:
                found, gave_up_at = await own.latest(tx, before, limit), None
            else:
                found, gave_up_at = await self._walk(tx, own, before, limit)
            ids = [run.id for run in found[:limit]]
            return await read(tx, ids=ids, page_bytes=PAGE_BYTES) if ids else [], gave_up_at

    async def _walk(
        self, tx: Transaction, own: lines.Lines, before: Position, limit: int
    ) -> tuple[list[_Match], Position | None]:
        """The sources take turns, each from where the other stopped, with longer and longer steps."""
        sources, by_id = await self._sources(tx, own)
        found = {run for run in by_id if _place(run) < _place(before)}
        step, left = max(_FIRST_STEP, min(limit, 10 * _FIRST_STEP)), MOST_READ
        for source in cycle(sources):
            seen = await source(before, step := min(step, left))
            found.update(await self._matches(tx, [run.id for run in seen]))
            if len(seen) < step:
                return sorted(found, reverse=True), None
            before, left, step = seen[-1], left - step, step * 2
            passed = sorted((run for run in found if _place(run) >= _place(before)), reverse=True)
            if len(passed) >= limit or not left:
                break
        return passed, None if len(passed) >= limit else before

    async def _sources(self, tx: Transaction, own: lines.Lines) -> tuple[list[_Source], list[_Match]]:
        """Also the runs that `q` finds by their id, since no term leads to those."""
        sources: list[_Source] = [partial(own.latest, tx)]
        if not (spans := [*self._of_labels, *filter(None, [self._of_q])]):
            return sources, []
        span = await self._rarest(tx, spans)
        ids = []
        if span == self._of_q and self._params["id_from"]:
            ids = await sql.ids_between(tx, **self._params, limit=_MOST_IDS + 1)
        if len(ids) > _MOST_IDS:
            return sources, []

        async def by_term(before: Position, step: int) -> list[Position]:
            where = {"before_at": before.due_at, "before_id": before.id, **span._asdict()}
            return await _by_term(tx, **self._params, **where, many=_MANY, step=step)

        return [by_term, *sources] if own.is_narrowed else [by_term], await self._matches(tx, ids)

    async def _matches(self, tx: Transaction, ids: list[UUID]) -> list[_Match]:
        return await _matches_among(tx, **self._params, ids=ids) if ids else []

    async def _rarest(self, db: Database | Transaction, spans: list[_Span]) -> _Span:
        if len(spans) == 1:
            return spans[0]
        counts = {span: await sql.count_terms(db, **self._params, **span._asdict(), most=_MANY) for span in spans}
        return min(spans, key=counts.__getitem__)


@asynccontextmanager
async def reading(db: Database) -> AsyncIterator[Transaction]:
    """In one snapshot: if a run moved between two statements, a page would be short and so look like the last."""
    async with db.snapshot() as tx:
        await lines.sql.keep_to_indexes(tx)
        yield tx


def _top() -> Position:
    start = PageRequest(0, None).newest_first()
    return Position(start["before_at"], start["before_id"])


def _place(run: Position) -> tuple[datetime, UUID]:
    return run.due_at, run.id


async def prepare(db: Database, partner_id: UUID, where: RunFilter) -> Search:
    return Search(partner_id, where, await job_ids_of(db, partner_id, where.job))


async def job_ids_of(db: Database, partner_id: UUID, named: list[str] | None) -> list[UUID] | None:
    ids = []
    for job in named or ():
        if (id_ := await jobs.sql.find_even_deleted(db, partner_id=partner_id, id=as_id(job), name=job)) is None:
            raise no_such_job(job)
        ids.append(id_)
    return ids or None


def _ids_starting(text: str | None) -> tuple[UUID, UUID] | tuple[None, None]:
    start = (text or "").lower()
    lowest, highest = (start + id_[len(start) :] for id_ in (_LOWEST_ID, _HIGHEST_ID))
    return (UUID(lowest), UUID(highest)) if start and _is_id(lowest) else (None, None)
