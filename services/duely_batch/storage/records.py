"""Reads a batch's records back in input order, each with its state and response, in bounded memory."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from duely_batch.batches.store import StoredBatch
from duely_batch.storage import chunks
from duely_batch.storage.chunks import StoredChunk
from duely_batch.storage.responses import NOT_SENT, OK
from duely_batch.storage.tasks import SHOWN, State, Task
from duely_platform.db.database import Database, Transaction

_BYTES = 2 * 1024 * 1024

# Index, task, request, response, and row in the file.
Entry = tuple[int, Task, bytes, bytes, int | None]


async def read(
    db: Database | Transaction, batch: StoredBatch, start: int = 1, state: str | None = None
) -> AsyncGenerator[list[Entry], None]:
    """The records from index `start` on, some at a time."""
    wanted = {one for one, name in SHOWN.items() if state in (None, name)}
    while start <= batch.total:
        chunk = await chunks.next_with(db, batch_id=batch.id, start=start, state=state)
        if chunk is None:
            return
        async for entries in _in_chunk(db, batch, chunk, max(start, chunk.first_index)):
            if kept := [entry for entry in entries if entry[1].state in wanted and entry[0] >= start]:
                yield kept
        start = chunk.first_index + chunk.total


async def page(db: Database, batch: StoredBatch, start: int, state: str | None, limit: int) -> tuple[list[Entry], bool]:
    """Up to `limit` records, or fewer if they are large, and whether there are more."""
    found: list[Entry] = []
    size = 0
    async with db.snapshot() as tx, aclosing(read(tx, batch, start, state)) as reading:
        async for entries in reading:
            for entry in entries:
                if len(found) == limit or size > 2 * _BYTES:
                    return found, True
                found.append(entry)
                size += len(entry[2]) + len(entry[3])
    return found, False


async def _in_chunk(
    db: Database | Transaction, batch: StoredBatch, chunk: StoredChunk, start: int
) -> AsyncIterator[list[Entry]]:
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
