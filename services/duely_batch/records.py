"""Reads a batch's records back in input order, each with its response, in bounded memory."""

from collections.abc import AsyncIterator

from duely_batch import chunks
from duely_batch.responses import OK
from duely_chassis.database import Database, Row

_RESPONSE_BYTES = 2 * 1024 * 1024


async def answered(db: Database, batch: Row) -> AsyncIterator[list[tuple[bytes, bytes]]]:
    """Consecutive (request, response) pairs of a batch with nothing pending."""
    first = 1
    while first <= batch["total"]:
        chunk = await chunks.sql.starting_at(db, batch_id=batch["id"], first_index=first)
        records, tasks = chunks.unpack_records(chunk["records"]), chunks.unpack_tasks(chunk["tasks"])
        start, end = first, first + len(records)
        texts: dict[int, bytes] = {}
        while start < end:
            rows = await chunks.sql.responses_from(
                db, batch_id=batch["id"], start=start, end=end, bytes=_RESPONSE_BYTES
            )
            for row in rows:
                for index, text in chunks.unpack_responses(row["responses"]):
                    if tasks[index - first].redrive == row["redrive"]:
                        texts[index] = text
            # No call holds a record before its own index, so those before the next call are complete.
            stop = (rows[-1]["next_call"] if rows else None) or end
            yield [(records[index - first], texts.pop(index, OK)) for index in range(start, stop)]
            start = stop
        first = end
