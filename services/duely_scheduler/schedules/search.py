"""Finds schedules by `q` and `label`, newest first, with no extension of Postgres.

The terms have a table of their own, which dispatch never writes. Its index holds the eight characters from each place
in a term, each label, and the start of the id. Every key begins with its row's block of 8,192 schedules. So a search
goes back block by block, and stops when its page is full: a common term costs one block, and a rare one
a look-up in each.
"""

import re
from collections.abc import Sequence
from uuid import UUID

from msgspec import Struct

from duely_contracts.search import folded
from duely_platform.db.database import Transaction
from duely_platform.db.sql import columns, load_sql
from duely_platform.http.paging import PageRequest, cursor_after
from duely_scheduler.schedules.row import StoredSchedule

sql = load_sql(__file__, "search")

_PIECE = 8
# With the longest labels, this many take a few seconds to index.
_ROWS_A_STATEMENT = 200
_START_OF_ID = re.compile("[0-9a-f-]{1,36}")
_CURSOR_BASE = 2**30


class _Hit(Struct, gc=False):
    id: UUID
    position: int

    @property
    def cursor(self) -> str:
        return cursor_after(*divmod(self.position, _CURSOR_BASE))


_next = sql.rows("next", _Hit)
_among = sql.rows("among", _Hit)


class Matches:
    """A walk through the schedules that have the text and the labels."""

    def __init__(self, partner_id: UUID, q: str, labels: list[str], paging: PageRequest) -> None:
        high, low = paging.position(tuple[int, int], (_CURSOR_BASE, 0))
        self._before = high * _CURSOR_BASE + low
        text = folded(q)
        keys = [_key("=", label) for label in labels] + ([_keys_of(text)] if text else [])
        self._params = {"partner_id": partner_id, "keys": " & ".join(keys), "text": text, "labels": labels}

    async def next(self, tx: Transaction, most: int) -> list[_Hit]:
        if hits := await _next(tx, **self._params, before=self._before, most=most):
            self._before = hits[-1].position
        return hits

    async def among(self, tx: Transaction, ids: list[UUID]) -> list[_Hit]:
        return await _among(tx, **self._params, before=self._before, ids=ids)


async def add(tx: Transaction, rows: Sequence[StoredSchedule]) -> None:
    rows = sorted(rows, key=lambda row: row.id)  # as the plain list orders those that were made together
    for first in range(0, len(rows), _ROWS_A_STATEMENT):
        some = rows[first : first + _ROWS_A_STATEMENT]
        new = [(row.id, row.partner_id, *map(_as_array, _terms_and_pairs(row))) for row in some]
        await sql.add(tx, **columns(("ids", "partner_ids", "terms", "pairs"), new))


async def update(tx: Transaction, row: StoredSchedule) -> None:
    terms, pairs = _terms_and_pairs(row)
    await sql.update(tx, id=row.id, terms=terms, pairs=pairs)


def _terms_and_pairs(row: StoredSchedule) -> tuple[list[str], list[str]]:
    labels = row.label_pairs or {}
    terms = [folded(one) for one in (row.external_id, *labels.values()) if one]
    return terms, [f"{key}:{value}" for key, value in labels.items()]


def _keys_of(text: str) -> str:
    """A tsquery that every match meets. The statement then checks the text itself."""
    if len(text) < _PIECE:
        in_a_term = _key(":", text) + ":*"
    else:
        starts = [*range(0, len(text) - _PIECE, _PIECE // 2), len(text) - _PIECE]
        in_a_term = " & ".join(_key(":", text[start : start + _PIECE]) for start in starts)
    return f"({in_a_term} | {_key('#', text[:8])}:*)" if _START_OF_ID.fullmatch(text) else in_a_term


def _key(kind: str, text: str) -> str:
    """Quoted for a tsquery, and for `format`, which puts each block's prefix before it."""
    return "'%1$s" + kind + text.replace("\\", "\\\\").replace("'", "''").replace("%", "%%") + "'"


def _as_array(texts: list[str]) -> str:
    """As a literal, since Postgres has no arrays of arrays that differ in length."""
    return "{" + ",".join('"' + one.replace("\\", "\\\\").replace('"', '\\"') + '"' for one in texts) + "}"
