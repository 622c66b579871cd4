"""A page of the records that a filter matches, in bounded time and memory."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass

from duely_batch.batches.store import StoredBatch
from duely_batch.storage import chunks, records
from duely_batch.storage.chunks import StoredChunk
from duely_batch.storage.records import Entry
from duely_batch.storage.tasks import SHOWN, Task
from duely_batch.storage.values import has_value
from duely_contracts.search import folded
from duely_platform.db.database import Database

# After this long a page ends with what it has. No index holds the records' values, as it would slow every file.
PAGE_SECONDS = 0.5
_PAGE_BYTES = 4 * 1024 * 1024


def standing(task: Task) -> str:
    return task.count if SHOWN[task.state] == "failed" else SHOWN[task.state]


@dataclass(frozen=True)
class Filter:
    states: Sequence[str] | None = None
    indexes: Sequence[int] | None = None
    text: str | None = None
    standings: Sequence[str] | None = None

    @property
    def chunk_states(self) -> Sequence[str] | None:
        """A chunk knows only which states it has."""
        if self.states or not self.standings:
            return self.states
        return [one if one in SHOWN.values() else "failed" for one in self.standings]

    def next_index(self, after: int) -> int | None:
        return min((one for one in self.indexes if one > after), default=None) if self.indexes else after + 1

    def matches(self, chunk: StoredChunk, after: int) -> set[int]:
        own = enumerate(
            zip(chunks.unpack_records(chunk.records), chunks.tasks_of(chunk), strict=True), chunk.first_index
        )
        text = folded(self.text) if self.text else None
        return {
            index
            for index, (record, task) in own
            if index > after
            and (not self.indexes or index in self.indexes)
            and (not self.states or SHOWN[task.state] in self.states)
            and (not self.standings or standing(task) in self.standings)
            and (not text or has_value(record, text))
        }


async def page(
    db: Database, batch: StoredBatch, wanted: Filter, after: int, limit: int
) -> tuple[list[Entry], int | None]:
    """Up to `limit` records, and the index after which the next page starts, if there is one."""
    found: list[Entry] = []
    size, deadline = 0, time.monotonic() + PAGE_SECONDS
    async with db.snapshot() as tx:
        while (start := wanted.next_index(after)) and start <= batch.total:
            chunk = await chunks.next_with(tx, batch_id=batch.id, start=start, states=wanted.chunk_states)
            if chunk is None:
                break
            if left := await asyncio.to_thread(wanted.matches, chunk, after):
                async with aclosing(records.in_chunk(tx, batch, chunk, min(left))) as reading:
                    while left:
                        for entry in await anext(reading):
                            if entry[0] not in left:
                                continue
                            if len(found) == limit or size > _PAGE_BYTES:
                                return found, entry[0] - 1
                            left.remove(entry[0])
                            found.append(entry)
                            size += len(entry[2]) + len(entry[3])
            after = chunk.first_index + chunk.total - 1
            if (wanted.text or wanted.standings) and after < batch.total and time.monotonic() >= deadline:
                return found, after
    return found, None
