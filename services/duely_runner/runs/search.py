"""Reads the runs of a filter. With `q` or `label`, it walks their index and the filter's in step."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

import msgspec

from duely_contracts.job_directory import as_id, no_such_job
from duely_contracts.search import split_label
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_runner.jobs import store as jobs
from duely_runner.queue import terms
from duely_runner.runs import store
from duely_runner.runs.filters import RunFilter

sql = load_sql(__file__, "search")

Row = TypeVar("Row")

# Counting a day's terms stops here.
_MANY = 2000
_FIRST_STEP = 500
_INDEXED = ("job_ids", "schedule_id", "external_ids", "batch_id", "state")
_LOWEST_ID, _HIGHEST_ID = str(UUID(int=0)), str(UUID(int=2**128 - 1))
_is_id = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch


class _Seen(store.Position):
    is_match: bool
    is_last: bool  # of a whole step, so there may be more


_by_id = sql.rows("by_id", store.Position)
_by_filter = sql.rows("by_filter", _Seen)
_by_term = sql.rows("by_term", _Seen)
_count = sql.rows("count", store.StateCount)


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
            "external_ids": externals,
            "pairs": [msgspec.json.encode({key: value}).decode() for key, value in pairs] or None,
        }

    async def page(
        self, db: Database, read: Callable[..., Awaitable[list[Row]]], position: dict[str, Any]
    ) -> list[Row]:
        """`read` is one of the store's pages."""
        params = self._params | position
        if not (self._of_q or self._of_labels):
            return await read(db, **params, ids=None)
        # If a run moved between the two statements, the page would be short and so look like the last.
        async with db.snapshot() as tx:
            found = sorted({(row.due_at, row.id) for row in await self._find(tx, params)}, reverse=True)
            return await read(tx, **params, ids=[id_ for _, id_ in found[: params["limit"]]]) if found else []

    async def count(self, db: Database) -> list[store.StateCount]:
        if span := self._of_q or (self._of_labels and await self._rarest(db, self._of_labels)):
            return await _count(db, **self._params, **span._asdict())
        return await store.count(db, **self._params)

    async def _find(self, tx: Transaction, params: dict[str, Any]) -> list[store.Position]:
        span = await self._rarest(tx, [*self._of_labels, *filter(None, [self._of_q])])
        by_id = await _by_id(tx, **params) if span == self._of_q and params["id_from"] else []
        return [*by_id, *await self._walk(tx, {**params, **span._asdict(), "many": _MANY})]

    async def _walk(self, tx: Transaction, params: dict[str, Any]) -> list[_Seen]:
        """The terms and the filter take turns, each from where the other stopped, with longer and longer steps."""
        has_filter = any(params[name] for name in _INDEXED)
        step = _FIRST_STEP if has_filter else None
        found: list[_Seen] = []
        while True:
            for side in (_by_term, _by_filter):
                seen = await side(tx, **params, step=step)
                found += [run for run in seen if run.is_match]
                if len(found) >= params["limit"] or not (seen and seen[-1].is_last):
                    return found
                params |= {"before_at": seen[-1].due_at, "before_id": seen[-1].id}
                step = step and step * 2

    async def _rarest(self, db: Database | Transaction, spans: list[_Span]) -> _Span:
        if len(spans) == 1:
            return spans[0]
        counts = {span: await sql.count_terms(db, **self._params, **span._asdict(), most=_MANY) for span in spans}
        return min(spans, key=counts.__getitem__)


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
