"""Reads a batch's records back in input order, each with its state and response, in bounded memory."""

from collections.abc import AsyncGenerator, AsyncIterator

from duely_batch.batches.store import StoredBatch
from duely_batch.storage import chunks
from duely_batch.storage.chunks import StoredChunk
from duely_batch.storage.responses import NOT_SENT, OK
from duely_batch.storage.tasks import State, Task
from duely_platform.db.database import Database, Transaction

_BYTES = 2 * 1024 * 1024

# Index, task, request, response, and row in the file.
Entry = tuple[int, Task, bytes, bytes, int | None]


async def read(db: Database | Transaction, batch: StoredBatch) -> AsyncIterator[list[Entry]]:
    """All the records, some at a time."""
    start = 1
    while start <= batch.total and (chunk := await chunks.next_with(db, batch_id=batch.id, start=start, states=None)):
        async for entries in in_chunk(db, batch, chunk, chunk.first_index):
            if entries:
                yield entries
        start = chunk.first_index + chunk.total


async def in_chunk(
    db: Database | Transaction, batch: StoredBatch, chunk: StoredChunk, start: int
) -> AsyncGenerator[list[Entry], None]:
    """From the first record of the call that holds `start`, or a little earlier."""
    records, tasks = chunks.unpack_records(chunk.records), chunks.tasks_of(chunk)
    first, end = chunk.first_index, chunk.first_index + chunk.total
    start = min(task.call for task in tasks[start - first :])
    places = chunks.details_of(chunk.details).rows or [None] * chunk.total
    texts: dict[int, bytes] = {}
    while start < end:
        rows = await chunks.responses_from(db, batch_id=batch.id, start=start, end=end, bytes=_BYTES)
        for row in rows:
            for index, text in chunks.unpack_responses(row.responses):
                if tasks[index - first].redrive == row.redrive:
                    texts[index] = text
        # A call has no record before its own index, so the records before the next call are complete.
        stop = (rows[-1].next_call if rows else None) or end
        yield [
            (index, task, records[index - first], texts.pop(index, b"") or _unstored(task), places[index - first])
            for index, task in enumerate(tasks[start - first : stop - first], start)
        ]
        start = stop


def _unstored(task: Task) -> bytes:
    if task.state is State.SUCCEEDED:
        return OK
    return NOT_SENT.get(task.sequence, b"null")
