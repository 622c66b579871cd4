"""`/v1/batches/{id}/records` and `/summary`."""

import asyncio
from functools import partial
from itertools import chain
from typing import Annotated, Any, cast
from uuid import UUID

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from msgspec import Meta, Raw
from pydantic import Field

from duely_batch import formats
from duely_batch.batches import store as batches
from duely_batch.batches.models import Record, RecordState, Standing, Summary
from duely_batch.storage import record_pages, summaries
from duely_batch.storage.objects import Store
from duely_batch.storage.record_pages import Filter
from duely_batch.storage.tasks import SHOWN
from duely_contracts.batches import record_run_id
from duely_contracts.identity import Partner
from duely_contracts.search import SearchText, any_of
from duely_platform.http.lanes import DOWNLOADS, in_lane
from duely_platform.http.paging import Page, Paging, cursor_after
from duely_platform.http.problems import Problem, invalid
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router

router = new_router("/v1/batches", "Batches")

OnlyState = Annotated[list[RecordState] | None, any_of("Only the records in this state.")]
OnlyStanding = Annotated[list[Standing] | None, any_of("Like `state`, with the parts of `failed` told apart.")]
OnlyIndex = Annotated[
    list[Annotated[int, Field(ge=1, lt=2**31)]] | None, any_of("A record's place, such as a run's `index`.")
]
Holding = Annotated[SearchText | None, Query(description="Any part of any of a record's values, in any case.")]

_Index = Annotated[int, Meta(ge=0, lt=2**31)]
_OTHER_FORMS: dict[str, Any] = {
    "content": {"application/x-ndjson": {}, "text/csv": {}, summaries.MEDIA_TYPES["xlsx"]: {}}
}


@router.get("/{id}/records")
@needs("read")
async def list_batch_records(
    db: Db,
    partner: Partner,
    paging: Paging,
    id: UUID,
    state: OnlyState = None,
    index: OnlyIndex = None,
    q: Holding = None,
    counted_as: OnlyStanding = None,
) -> Page[Record]:
    """The records as they stand now, in input order. A page of large records holds fewer than `limit`.

    With `q` or `counted_as`, a page ends after half a second. It may then be empty, and still have a `next_cursor`.
    """
    [after] = paging.position(tuple[_Index], (0,))
    batch = await batches.find(db, partner.id, id)
    entries, last = await record_pages.page(db, batch, Filter(state, index, q, counted_as), after, paging.limit)
    items = [
        Record.model_construct(
            index=index,
            row=row,
            run_id=record_run_id(id, task.call, task.redrive) if task.sequence > 0 else None,
            state=cast(RecordState, SHOWN[task.state]),
            counted_as=cast(Standing, record_pages.standing(task)),
            request=Raw(request),
            response=Raw(response),
        )
        for index, task, request, response, row in entries
    ]
    return Page(items=items, next_cursor=None if last is None else cursor_after(last))


@router.get("/{id}/summary", response_model=Summary, responses={200: _OTHER_FORMS})
@needs("read")
@in_lane(lambda _: DOWNLOADS)
async def get_batch_summary(
    db: Db,
    partner: Partner,
    objects: Store,
    id: UUID,
    format: summaries.Format = "json",
    state: OnlyState = None,
    delimiter: Annotated[str | None, Query(max_length=20, description="Of a CSV. The default is the file's.")] = None,
) -> Response:
    """The latest summary: each record as it was sent, with its response. A 409 until there is one.

    All of it belongs to one revision. CSV and xlsx have the file's columns, and then `duely_*` ones.
    """
    if delimiter and format != "csv":
        raise invalid("delimiter", "is only for format=csv")
    mark = formats.delimiter_of(delimiter) if delimiter else None
    batch = await batches.find(db, partner.id, id)
    key = batch.summary_key
    if key is None:
        cause = f": {batch.error}" if batch.error else ""
        raise Problem(409, f"the batch has no summary, as its state is {batch.state}{cause}")
    # For every form, since an error of the store can be reported only before the reply starts.
    size, content = await objects.stream(key)
    media_type = summaries.MEDIA_TYPES[format]
    if format == "json" and state is None and summaries.is_stored_whole(batch):
        return StreamingResponse(content, headers={"Content-Length": str(size)}, media_type=media_type)
    blocks = summaries.convert(batch, partial(objects.open, key), format, state, mark)
    try:
        first = await asyncio.to_thread(next, blocks)
    except formats.Unreadable as fault:
        raise invalid("format", str(fault)) from None
    return StreamingResponse(chain([first], blocks), media_type=media_type)
