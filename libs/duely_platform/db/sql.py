"""Named SQL, from a `.sql` file beside the code that uses it.

`await sql.NAME(db_or_tx, param=...)` runs a statement whose name ends in `!`, or returns the one value of a
statement whose name ends in `$`. A statement that returns rows is declared with their type:

    find = sql.row_or_none("find", Partner)

In its text, `{Partner}` stands for the fields of that Struct or of one of its bases, and `{partners.Partner}`
puts the table's name before each. A statement never returns `*`, which would change when a column is added.
"""

import re
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, Generic, TypeVar

import aiosql
from aiosql.adapters.asyncpg import AsyncPGAdapter
from msgspec import Struct

from duely_platform.db.database import Database, Transaction

Row = TypeVar("Row", bound=Struct)

_COLUMNS = re.compile(r"\{([\w()]+\.)?([A-Z_]\w+)\}")


def _with_columns(text: str, lists: Mapping[str, Sequence[str]]) -> str:
    def spelt_out(named: re.Match[str]) -> str:
        return ", ".join((named[1] or "") + name for name in lists[named[2]]) if named[2] in lists else named[0]

    return _COLUMNS.sub(spelt_out, text)


def _calling(method: str) -> Any:
    def call(self: Any, db: Database | Transaction, name: str, sql: str, params: Any, *_: Any) -> Awaitable[Any]:
        return db.call(method, sql, *self.maybe_order_params(name, params))

    return call


class _Adapter(AsyncPGAdapter):
    # aiosql then hands our awaitables back as they are, instead of making each SELECT an async generator.
    is_aio_driver = False

    select = _calling("fetch")
    select_one = _calling("fetchrow")
    select_value = _calling("fetchval")
    insert_update_delete = _calling("execute")


class Query(Generic[Row]):
    """A statement, and the type of the rows that it returns."""

    def __init__(self, text: str, parameters: list[str], row: type[Row]) -> None:
        fields = {kind.__name__: kind.__struct_fields__ for kind in row.__mro__ if issubclass(kind, Struct)}
        self.text = _with_columns(text, fields)
        self.source = text
        self.row = row
        self._parameters = parameters
        # One more than is used, because itemgetter gives no tuple for a single name.
        self._values = itemgetter(*row.__struct_fields__, 0)

    async def _fetch(self, db: Database | Transaction, params: dict[str, object]) -> list[Row]:
        records = await db.call("fetch", self.text, *[params[name] for name in self._parameters])
        if records and tuple(records[0].keys()) == self.row.__struct_fields__:
            return [self.row(*record) for record in records]  # several times as fast as by name
        return [self.row(*self._values(record)[:-1]) for record in records]


class _Rows(Query[Row]):
    async def __call__(self, db: Database | Transaction, /, **params: object) -> list[Row]:
        return await self._fetch(db, params)


class _RowOrNone(Query[Row]):
    async def __call__(self, db: Database | Transaction, /, **params: object) -> Row | None:
        return next(iter(await self._fetch(db, params)), None)


class _OneRow(Query[Row]):
    async def __call__(self, db: Database | Transaction, /, **params: object) -> Row:
        (row,) = await self._fetch(db, params)
        return row


class Sql:
    def __init__(self, path: Path, **lists: Sequence[str]) -> None:
        text = _with_columns(path.read_text(encoding="utf-8"), lists)
        self.statements: Any = aiosql.from_str(text, _Adapter, mandatory_parameters=False)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.statements, name)

    def rows(self, name: str, row: type[Row]) -> _Rows[Row]:
        return _Rows(*self._statement(name), row)

    def row_or_none(self, name: str, row: type[Row]) -> _RowOrNone[Row]:
        return _RowOrNone(*self._statement(name), row)

    def one_row(self, name: str, row: type[Row]) -> _OneRow[Row]:
        return _OneRow(*self._statement(name), row)

    def _statement(self, name: str) -> tuple[str, list[str]]:
        return getattr(self.statements, name).sql, self.statements.driver_adapter.var_sorted[name]


def columns(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """For one `unnest` of several arrays. A column of nulls is sent empty, as that pads it for nothing."""
    pairs = zip(names, zip(*rows, strict=True), strict=True)
    return {name: () if own[0] is None and own.count(None) == len(own) else own for name, own in pairs}


def brief_columns(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """As `columns`, for a statement that reads each as `spread(:name, :rows)`. One with a single value is sent once.

    Sending an id or a time costs about a microsecond, and the runs of a burst share most of theirs.
    """
    pairs = zip(names, zip(*rows, strict=True), strict=True)
    brief = {name: own[:1] if own[0] == own[-1] and own.count(own[0]) == len(own) else own for name, own in pairs}
    return {**brief, "rows": len(rows)}


def load_sql(module_file: str, name: str, **lists: Sequence[str]) -> Sql:
    """In any statement, `{Name}` stands for the list of columns that is given here under that name."""
    return Sql(Path(module_file).parent / f"{name}.sql", **lists)
