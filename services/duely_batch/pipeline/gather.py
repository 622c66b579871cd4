"""Writes a batch's summary, and publishes it if no task changed meanwhile."""

from dataclasses import dataclass

from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.storage import chunks, manifests, records, summaries
from duely_batch.storage.object_keys import new_summary_key
from duely_batch.storage.objects import Objects
from duely_bus import outbox
from duely_contracts.batches import GatherBatch
from duely_contracts.topics import BATCH_GATHER
from duely_platform.db.database import Database, Transaction

# Few records can have large responses, and the summary is then written in the queue of large batches.
SMALL_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Draft:
    key: str
    changes: int


@dataclass
class Gather:
    db: Database
    objects: Objects

    name = "gather"
    state = "gathering"
    queue = "gather"
    topic = BATCH_GATHER

    async def perform(self, batch: StoredBatch) -> Draft | None:
        if not batch.large and await chunks.sql.stored_bytes(self.db, batch_id=batch.id) > SMALL_BYTES:
            return None
        if batch.stop:
            await manifests.write(self.db, self.objects, batch)
        key = new_summary_key(batch.partner_id, batch.id)
        await self.objects.write(key, summaries.write(records.read(self.db, batch)))
        return Draft(key, batch.changes)

    async def record(self, tx: Transaction, batch: StoredBatch, outcome: Draft | None) -> None:
        if outcome is None:
            await batches.sql.queue_as_large(tx, id=batch.id)
            return
        if batch.changes != outcome.changes:
            await outbox.send(tx, BATCH_GATHER, [GatherBatch(batch.id, batch.partner_id)])
            return
        state = batch.stop or "done"
        await batches.sql.publish_summary(tx, id=batch.id, key=outcome.key, state=state, error=batch.stop_reason)
        await batches.announce(tx, batch.id, f"batch.{state}")
