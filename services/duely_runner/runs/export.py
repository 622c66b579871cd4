"""Every run of a filter as CSV, for a spreadsheet."""

from operator import attrgetter

from fastapi.responses import StreamingResponse

from duely_platform.db.database import Database
from duely_platform.http import csv_export
from duely_runner.runs import store
from duely_runner.runs.search import Search

_ROWS = 1000
_COLUMNS = (
    *("id", "attempt", "state", "job", "external_id", "schedule_id", "batch_id", "index"),
    *("local_date", "nominal_at", "due_at", "started_at", "finished_at", "deadline", "error", "payload", "result"),
    *("try", "labels"),
)
_values = attrgetter(*({"index": "record_index", "try": "try_number"}.get(name, name) for name in _COLUMNS))


async def as_csv(db: Database, search: Search, delimiter: str) -> StreamingResponse:
    pages = (map(_values, page) async for page in search.pages(db, store.page_with_payloads, _ROWS))
    return await csv_export.as_csv("runs", _COLUMNS, pages, delimiter)
