"""A long list as CSV, for a spreadsheet, in which users' text stays text."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query, Request
from fastapi.responses import StreamingResponse

from duely_platform.formula_guard import protect
from duely_platform.http.lanes import DOWNLOADS, ORDINARY, Lane
from duely_platform.http.problems import invalid

Rows = Iterable[Iterable[object]]
Delimiter = Annotated[Literal[",", ";"] | None, Query(description="Of a CSV. The default is a comma.")]
AS_CSV = {"content": {"text/csv": {"schema": {"type": "string"}}}}


def lane_by_format(request: Request) -> Lane:
    return DOWNLOADS if request.query_params.get("format") == "csv" else ORDINARY


def refuse_other_formats_options(request: Request, format: str) -> None:
    for name in ("limit", "cursor") if format == "csv" else ("delimiter",):
        if name in request.query_params:
            raise invalid(name, f"does not go with format={format}")


async def as_csv(name: str, columns: Sequence[str], pages: AsyncIterator[Rows], delimiter: str) -> StreamingResponse:
    # Before the reply starts, while an error can still be told with a status.
    first: Rows = await anext(pages, [])

    async def blocks() -> AsyncIterator[bytes]:
        # Without the byte-order mark, Excel does not read the file as UTF-8.
        yield "\ufeff".encode() + _lines([columns], delimiter)
        yield await asyncio.to_thread(_lines, first, delimiter)
        # An error here must escape: it breaks the connection, so that a part never looks like the whole.
        async for page in pages:
            yield await asyncio.to_thread(_lines, page, delimiter)

    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(blocks(), headers=headers, media_type="text/csv")


def _lines(rows: Rows, delimiter: str) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerows([_cell(value, delimiter) for value in row] for row in rows)
    return text.getvalue().encode()


def _cell(value: object, delimiter: str) -> str:
    if isinstance(value, str):
        return protect(value, delimiter)
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return "" if value is None else str(value)
