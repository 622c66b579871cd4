"""Every statement against its service's real schema. So a renamed column fails here, and then in mypy."""

import pkgutil
import sys
from datetime import date, datetime, timedelta
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints
from uuid import UUID

import pytest

from duely_platform.db.sql import Query, Sql
from duely_runner.policy.run import Changes, StoredRun
from tests.support.processes import SERVICES
from tests.support.schema import migrated

TYPES = {
    **dict.fromkeys(["int2", "int4", "int8"], int),
    **dict.fromkeys(["text", "jsonb"], str),
    "uuid": UUID,
    "bool": bool,
    "bytea": bytes,
    "float8": float,
    "date": date,
    "timestamptz": datetime,
    "interval": timedelta,
}


def declared(service):
    packages = ("duely_platform", "duely_bus", f"duely_{service}")
    for package in packages:
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)
    modules = [module for name, module in sys.modules.items() if name.partition(".")[0] in packages]
    return {value for module in modules for value in vars(module).values() if isinstance(value, Query)}


def plain(annotation):
    """Without None, and with a Literal as the type of its values."""
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = set(get_args(annotation)) - {NoneType}
    if get_origin(annotation) is list:
        return list[plain(get_args(annotation)[0])]
    return type(get_args(annotation)[0]) if get_origin(annotation) is Literal else annotation


async def columns(db, text):
    async with db.transaction() as tx:
        attributes = (await tx.connection.prepare(text)).get_attributes()
    types = {one.name: one.type.name for one in attributes}
    return {name: list[TYPES[t[:-2]]] if t.endswith("[]") else TYPES.get(t, t) for name, t in types.items()}


@pytest.mark.parametrize("service", SERVICES)
async def test_each_statement_returns_its_row_type_even_after_a_column_is_added(database_url, service):
    queries = declared(service)
    assert len(queries) > 10
    async with migrated(database_url, service) as db:
        for table in await db.call("fetch", "SELECT tablename FROM pg_tables WHERE schemaname = $1", service):
            await db.call("execute", f"ALTER TABLE {table[0]} ADD added_later int")
        for query in queries:
            fields = {name: plain(annotation) for name, annotation in get_type_hints(query.row).items()}
            assert await columns(db, query.text) == fields, query.text


@pytest.mark.parametrize("service", SERVICES)
def test_each_statement_that_returns_rows_has_a_row_type(service):
    paths = [path for name in ("platform", "bus", service) for path in Path(files(f"duely_{name}")).rglob("*.sql")]
    loaded = [Sql(path) for path in paths if path.parent.name != "migrations"]
    typed = {query.source for query in declared(service)}
    statements = [getattr(sql, name) for sql in loaded for name in sql.available_queries]
    returning_rows = [one for one in statements if one.operation.name in ("SELECT", "SELECT_ONE")]
    assert [one.sql for one in returning_rows if one.sql not in typed and not one.__name__.endswith("_cursor")] == []


def test_what_a_move_may_change_are_columns_of_a_run():
    assert get_type_hints(Changes).items() <= get_type_hints(StoredRun).items()
