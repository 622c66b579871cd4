"""Every run of a filter as CSV, for a spreadsheet."""

import asyncio
import csv
import io
from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from operator import attrgetter
from typing import Any

from fastapi.responses import StreamingResponse

from duely_platform.db.database import Database
from duely_platform.formula_guard import protect
from duely_platform.http.paging import PageRequest
from duely_runner.runs import store

_ROWS = 1000
_COLUMNS = (
    *("id", "attempt", "state", "job", "external_id", "schedule_id", "batch_id", "index"),
    *("local_date", "nominal_at", "due_at", "started_at", "finished_at", "deadline", "error", "payload", "result"),
    "try",
)
_values = attrgetter(*({"index": "record_index", "try": "try_number"}.get(name, name) for name in _COLUMNS))


async def as_csv(db: Database, params: dict[str, Any], delimiter: str) -> StreamingResponse:
    """Each page is a statement of its own, so a slow reader holds no connection to Postgres and no snapshot."""
    position = PageRequest(_ROWS, None).newest_first()
    # Before the reply starts, while an error can still be told with a status.
    first = await store.page_with_payloads(db, **params, **position)

    async def blocks(page: list[store.ListedWithPayload]) -> AsyncIterator[bytes]:
        # Without the byte-order mark, Excel does not read the file as UTF-8.
        yield "\ufeff".encode() + _lines([_COLUMNS], delimiter)
        while page:
            yield await asyncio.to_thread(_lines, map(_values, page), delimiter)
            position.update(before_at=page[-1].due_at, before_id=page[-1].id)
            # An error here must escape: it breaks the connection, so that a part never looks like the whole.
            page = await store.page_with_payloads(db, **params, **position)

    headers = {"Content-Disposition": 'attachment; filename="runs.csv"'}
    return StreamingResponse(blocks(first), headers=headers, media_type="text/csv")


def _lines(rows: Iterable[Iterable[object]], delimiter: str) -> bytes:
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
