"""Reads a recalled batch's file during the hold, when the workers claim nothing."""

from collections.abc import Sequence

from msgspec import structs

from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.formats.effort import Effort
from duely_batch.pipeline import release, stages
from duely_batch.pipeline.scatter import Scatter, Scattered
from duely_batch.recovery import lost_file, recall, to_do
from duely_batch.recovery.sent import Stretch
from duely_batch.screening import forgotten, marks
from duely_batch.screening.screen import screen
from duely_batch.storage.objects import Objects
from duely_contracts.events import Event
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "reading")

_lease = sql.one_row("lease", StoredBatch)


async def read(
    db: Database, objects: Objects, batch: StoredBatch, stretches: Sequence[Stretch] = (), event: Event | None = None
) -> bool:
    """False if its file cannot be read, or had been read before."""
    if batch.state != "received" and not stretches:
        return False
    # A batch that had been stopped would not be read twice, and a small one's time is limited.
    batch = structs.replace(await _lease(db, id=batch.id), stop=None, large=True)
    scatter, outcome = Scatter(db, objects), Scattered(fault=to_do.FILE_GONE)
    if await objects.has(batch.input_key):
        outcome = await scatter.perform(batch, Effort())
    is_cut = False
    if outcome.fault and stretches:
        await scatter.discard_chunks(batch)
        total = (event.data.counts or {}).get("total", 0) if event else 0
        outcome = await lost_file.scatter(db, batch, stretches, total)
        is_cut = not (event and event.type == "batch.done") and (outcome.settled > 0 or not total)
    async with db.transaction() as tx:
        await stages.sql.release(tx, id=batch.id)
        await scatter.record(tx, batch, outcome)
        if is_cut:
            await batches.mark_stopped(tx, id=batch.id, stop="failed", reason=to_do.FILE_LOST)
        if is_cut or outcome.fault:
            await recall.sql.note_to_do(tx, id=batch.id, code="batch_files_lost" if is_cut else "batches_lost")
    return not outcome.fault


async def read_and_hold(db: Database, objects: Objects, batch: StoredBatch) -> None:
    """Screened now, or the same file, sent again during the hold, could be screened first and run."""
    if not batch.unscreened and not await read(db, objects, batch):
        return
    batch = await _lease(db, id=batch.id)
    found = await screen(db, batch, Effort())
    found.warnings |= await forgotten.warnings(db, batch)
    async with marks.leased(db, batch) as (tx, locked):
        await stages.sql.release(tx, id=batch.id)
        await release.after_screening(tx, locked, found)
