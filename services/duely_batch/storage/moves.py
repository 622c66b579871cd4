"""Stores tasks that have changed, and keeps their batch's counts and totals in step."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.batches.totals import Totals
from duely_batch.storage import chunks
from duely_batch.storage.chunks import StoredTasks
from duely_batch.storage.tasks import Task
from duely_platform.db.database import Transaction


async def store(tx: Transaction, batch: StoredBatch, changed: Sequence[tuple[StoredTasks, list[Task]]]) -> StoredBatch:
    """`batch` is locked. Each chunk is as it was read under that lock, with its tasks as they are to be."""
    counts: Counter[str] = Counter()
    totals = Totals.read(batch.totals) if batch.totals else None
    tallies = [_tally(tasks) for _, tasks in changed]
    for (chunk, tasks), tally in zip(changed, tallies, strict=True):
        before = chunks.tasks_of(chunk)
        counts.subtract(_tally(before))
        counts.update(tally)
        if totals and before != tasks:
            details = chunks.details_of(await chunks.sql.details(tx, batch_id=batch.id, first_index=chunk.first_index))
            for at, (old, new) in enumerate(zip(before, tasks, strict=True)):
                if old != new:
                    totals.move(details.currencies[at], details.amounts[at], old.count, new.count)
    await chunks.sql.update_tasks(
        tx,
        batch_id=batch.id,
        first_indexes=[chunk.first_index for chunk, _ in changed],
        tasks=[chunks.pack(tasks) for _, tasks in changed],
        pending=[tally["pending"] + tally["waiting"] for tally in tallies],
        failed=[tally["failed"] + tally["not_run"] + tally["duplicates"] + tally["reversed"] for tally in tallies],
        needs_review=[tally["needs_review"] for tally in tallies],
        duplicates=[tally["duplicates"] for tally in tallies],
        waiting=[tally["waiting"] for tally in tallies],
        reversed=[tally["reversed"] for tally in tallies],
    )
    return await batches.add_to_counts(tx, batch, counts, totals.text() if totals else None)


def _tally(tasks: list[Task]) -> Counter[str]:
    """A call's records are mostly alike, so each stretch of equal tasks is judged once."""
    tally: Counter[str] = Counter()
    for task, equal in groupby(tasks):
        tally[task.count] += len(list(equal))
    return tally
