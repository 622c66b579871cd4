"""Reads a batch's file into pending tasks. Nothing runs until all of it has been read."""

import asyncio
from dataclasses import dataclass

from duely_batch import batches, chunks, feed
from duely_batch.formats import Unreadable, json
from duely_batch.objects import Objects
from duely_chassis.database import Database, Row, Transaction
from duely_chassis.loops import storable
from duely_messages.topics import BATCH_UPLOADS


@dataclass(frozen=True)
class Scattered:
    total: int = 0
    fault: str | None = None


@dataclass
class Scatter:
    db: Database
    objects: Objects

    name = "scatter"
    state = "received"
    queue = "input"
    topic = BATCH_UPLOADS

    async def perform(self, batch: Row) -> Scattered:
        try:
            return Scattered(total=await self._store_chunks(batch))
        except Unreadable as fault:
            while await chunks.sql.discard_some(self.db, batch_id=batch["id"], attempt=batch["attempt"]):
                pass
            return Scattered(fault=storable(str(fault)))

    async def _store_chunks(self, batch: Row) -> int:
        total = 0
        file = await asyncio.to_thread(self.objects.open, batch["input_key"])
        cutting = chunks.cut(json.read(file), batch["records_per_call"])
        while chunk := await asyncio.to_thread(next, cutting, None):
            lease = {"batch_id": batch["id"], "attempt": batch["attempt"]}
            if not await chunks.sql.store_if_current(self.db, **lease, **chunk._asdict()):
                raise RuntimeError("its lease was lost")
            total += chunk.total
        return total

    async def record(self, tx: Transaction, batch: Row, outcome: Scattered) -> None:
        if outcome.fault:
            await batches.sql.fail(tx, id=batch["id"], error=outcome.fault)
            await batches.announce(tx, batch["id"], "batch.failed")
            return
        started = await batches.sql.start(tx, id=batch["id"], total=outcome.total)
        await batches.announce(tx, batch["id"], "batch.started")
        await feed.advance(tx, started)
