"""Makes a batch's chunks from the records that it sent, when the object store no longer has its file."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Raw

from duely_batch.batches.store import StoredBatch
from duely_batch.checks.records import Checks
from duely_batch.formats import Record
from duely_batch.pipeline.scatter import Scattered
from duely_batch.recovery import sent
from duely_batch.recovery.sent import Stretch
from duely_batch.screening import prints
from duely_batch.storage import chunks
from duely_batch.storage.chunks import Details, Piece
from duely_batch.storage.tasks import LOST, State, Task
from duely_contracts.ids import derive_id
from duely_platform.db.database import Database

_split = msgspec.json.Decoder(list[Raw]).decode


async def scatter(db: Database, batch: StoredBatch, stretches: Sequence[Stretch], total: int) -> Scattered:
    """`batch` is leased. A record that was never sent keeps its place, so that each of the others keeps its run id."""
    outcome = Scattered()
    for first, last, own in _cut(stretches, total):
        texts: dict[int, bytes] = {}
        for stretch in own:
            for call in (await sent.read(db, stretch)).calls:
                members = _split(call.payload) if call.count else [call.payload]
                texts.update(zip(call.indexes(), map(bytes, members), strict=True))
        columns = await asyncio.to_thread(_columns, batch, range(first, last + 1), texts)
        await chunks.sql.store_if_current(db, batch_id=batch.id, attempt=batch.attempt, **columns)
        outcome.total += columns["total"]
        outcome.settled += columns["settled"]
    return outcome


def _cut(stretches: Sequence[Stretch], total: int) -> Iterator[tuple[int, int, list[Stretch]]]:
    """Each chunk's first and last index, and its messages. Messages that overlap came from one chunk."""
    groups: list[tuple[int, int, list[Stretch]]] = []
    for one in sorted(stretches, key=lambda one: one.first_index):
        first, last, own = groups.pop() if groups and one.first_index <= groups[-1][1] else (one.first_index, 0, [])
        groups.append((first, max(last, one.last_index), [*own, one]))
    start = 1
    for first, last, own in [*groups, (total + 1, 0, [])]:
        for gap in range(start, first, chunks.MOST_RECORDS):
            yield gap, min(gap + chunks.MOST_RECORDS, first) - 1, []
        if own:
            yield first, last, own
        start = last + 1


def _columns(batch: StoredBatch, indexes: range, texts: dict[int, bytes]) -> dict[str, Any]:
    records = [texts.get(index, b"null") for index in indexes]
    tasks = [Task(index) if index in texts else Task(index, 0, LOST, State.FAILED) for index in indexes]
    details = Details()
    if batch.file_rules().unique_by:
        checks = Checks(batch.job_id, batch.file_rules(), None, is_sheet=True)
        for index in indexes:
            own = Details()
            if index in texts:
                own = checks.details(Piece(index, [Record(texts[index])], []))
                checks.faults.clear()  # the job's rules may have changed since, and such a record has no key
            details.keys += own.keys or [derive_id(batch.id, f"lost {index}")]
            details.external_ids += own.external_ids or [""]
    return {
        "first_index": indexes[0],
        "total": len(indexes),
        "settled": len(indexes) - len(texts),
        "records": chunks.pack(records),
        "tasks": chunks.pack(tasks),
        "prints": prints.packed(records),
        "details": chunks.pack(details),
        "has_keys": bool(details.keys),
    }
