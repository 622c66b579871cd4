"""Moves a batch on: more records to the runner, a stop, a redrive or, with none pending, to gather."""

from collections import Counter

from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.batches.totals import Totals
from duely_batch.pipeline import sending
from duely_batch.storage import chunks, moves
from duely_batch.storage.tasks import WITHHELD, State
from duely_bus import outbox
from duely_contracts.batches import CancelBatch, GatherBatch, Results
from duely_contracts.topics import BATCH_GATHER, BATCH_RECORDS, BATCH_RESULTS
from duely_platform.db.database import Transaction

# Wakes the worker that reads and screens.
INPUT_SIGNAL = "scatter"
# How many unsent chunks a stop fails in one transaction.
STOP_CHUNKS = 1000


def most_rows(batch: StoredBatch) -> int:
    """About the most rows that `advance` wrote if it returned this batch. Sending a chunk also writes to the outbox."""
    return STOP_CHUNKS if batch.stop else 2 * sending.WINDOW


async def advance(tx: Transaction, batch: StoredBatch) -> StoredBatch:
    """`batch` is locked, so exactly one transaction sees `pending` reach 0."""
    if batch.state == "received" or batch.unscreened:
        return batch  # screening calls this again
    if batch.state in ("held", "scheduled") and not batch.stop:
        return batch  # after a restore, results can come for a batch whose approval was forgotten
    if batch.pending and batch.state in ("gathering", *batches.ENDED):
        batch = await batches.resume(tx, id=batch.id)  # a record has left review, and waits again
    if not batch.stop and batch.max_failed is not None and batch.redrivable > batch.max_failed:
        return await stop(tx, batch, "failed", f"more records failed than max_failed, which is {batch.max_failed}")
    if batch.pending and batch.stop:
        batch = await _fail_unsent(tx, batch)
    elif batch.pending:
        await sending.send_more(tx, batch)
    if not batch.pending and batch.state != "gathering":
        batch = await batches.begin_gathering(tx, id=batch.id)
        await outbox.send(tx, BATCH_GATHER, [GatherBatch(batch.id, batch.partner_id)])
    return batch


async def stop(tx: Transaction, batch: StoredBatch, ending: str, reason: str | None = None) -> StoredBatch:
    """Fails only what was never sent. A record that the runner may have stays pending until the runner answers."""
    batch = await advance(tx, await batches.mark_stopped(tx, id=batch.id, stop=ending, reason=reason))
    if batch.started and (batch.pending or batch.needs_review):
        await outbox.send(tx, BATCH_RECORDS, [CancelBatch(batch.id, batch.partner_id, batch.redrive)])
    return batch


async def _fail_unsent(tx: Transaction, batch: StoredBatch) -> StoredBatch:
    if batch.max_failed is not None and (begun := await chunks.first_unsent(tx, batch_id=batch.id)):
        tasks = chunks.tasks_of(begun)
        for task in tasks:
            if task.state is State.PENDING and task.call > begun.sent_until:
                task.fail_unsent(WITHHELD)
        await chunks.sql.mark_sent(tx, batch_id=batch.id, first_index=begun.first_index, whole=True, until=0)
        batch = await moves.store(tx, batch, [(begun, tasks)])
    count = await chunks.withhold_unsent(tx, batch_id=batch.id, limit=STOP_CHUNKS)
    if count.chunks == STOP_CHUNKS:
        # The runner may have nothing left to answer, so a message with no results makes the inbox do the next step.
        await outbox.send(tx, BATCH_RESULTS, [Results(batch.id, [], batch.partner_id)])
    if not count.records:
        return batch
    return await batches.add_to_counts(tx, batch, Counter(pending=-count.records, not_run=count.records), None)


async def redrive(tx: Transaction, batch: StoredBatch) -> StoredBatch:
    """For a locked batch with nothing pending. The new redrive number gives new run ids, unlike any older ones."""
    batch = await batches.redrive(tx, id=batch.id, totals=batch.totals and Totals.read(batch.totals).redriven().text())
    await chunks.sql.redrive_failed(tx, batch_id=batch.id, redrive=batch.redrive)
    tx.wake(INPUT_SIGNAL)
    return batch
