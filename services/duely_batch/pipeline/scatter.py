"""Reads and checks a batch's file into pending tasks. Nothing runs until the whole file has been read and screened."""

import asyncio
import io
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import msgspec

from duely_batch import formats
from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.checks.origins import Origins
from duely_batch.checks.records import BadRecord, Checks
from duely_batch.formats import Findings, Options, Unreadable
from duely_batch.formats.effort import Effort, Halted
from duely_batch.pipeline import feed
from duely_batch.screening import prints
from duely_batch.storage import chunks
from duely_batch.storage.chunks import Piece, Place
from duely_batch.storage.objects import Objects
from duely_batch.storage.tasks import SETTLED, State, Task
from duely_contracts.payload_schema import PayloadSchema
from duely_platform.db.database import Database, Transaction
from duely_platform.error_text import storable
from duely_platform.http.lanes import working_for

# Few bytes can be much work. So a file of this size counts as small only until it has made this many chunks, or has
# taken this many seconds of the processor.
_SMALL_BYTES = 1024 * 1024
SMALL = 16
SMALL_SECONDS = 0.5
_UNREAD = "it was cancelled before its file had been read, so none of its records ran, and its summary lists none"
_LONGEST_ERROR = 32_000


@dataclass
class Scattered:
    total: int = 0
    settled: int = 0
    totals: str | None = None
    findings: Findings = field(default_factory=Findings)
    fault: str | None = None
    outgrown: bool = False
    abandoned: bool = False


@dataclass
class Scatter:
    db: Database
    objects: Objects

    async def perform(self, batch: StoredBatch, effort: Effort) -> Scattered:
        """A first attempt is made even if the batch is cancelled, so that a small file's summary lists its records."""
        working_for.set(str(batch.partner_id))
        effort.seconds_left = None if batch.large else SMALL_SECONDS
        if batch.attempt > 1:
            await self.discard_chunks(batch)
            if batch.stop:
                return Scattered(abandoned=True)
        try:
            return await self._store_chunks(batch, effort)
        except Halted:
            if not (batch.stop or effort.called_off):
                return Scattered(outgrown=True)
            await self.discard_chunks(batch)
            return Scattered(abandoned=True)
        except Unreadable as fault:
            await self.discard_chunks(batch)
            return Scattered(fault=storable(str(fault), _LONGEST_ERROR))

    async def record(self, tx: Transaction, batch: StoredBatch, outcome: Scattered) -> None:
        if outcome.outgrown:
            await batches.sql.queue_as_large(tx, id=batch.id)
        elif outcome.fault:
            await batches.sql.fail(tx, id=batch.id, error=outcome.fault)
            await batches.announce(tx, batch.id, "batch.failed")
        else:
            if outcome.abandoned:
                await batches.sql.note_unread(tx, id=batch.id, reason=_UNREAD)
            found = outcome.findings
            await batches.sql.note_read(
                tx,
                id=batch.id,
                total=outcome.total,
                settled=outcome.settled,
                totals=outcome.totals,
                columns=found.columns and [storable(name, _LONGEST_ERROR) for name in found.columns],
                delimiter=found.delimiter,
                warnings=msgspec.json.encode(found.warnings).decode(),
            )
            tx.wake(feed.INPUT_SIGNAL)

    async def _store_chunks(self, batch: StoredBatch, effort: Effort) -> Scattered:
        reading, rules = await batches.reading(self.db, id=batch.id), batch.file_rules()
        options = msgspec.json.decode(reading.options, type=Options)
        schema = await asyncio.to_thread(PayloadSchema, reading.payload_schema) if reading.payload_schema else None
        checks = Checks(batch.job_id, rules, schema, options.format == "xlsx")
        origins, outcome, stored = Origins(self.db, batch.partner_id), Scattered(), 0
        with_prints = batch.repeats != "allow" and not rules.unique_by
        file = await asyncio.to_thread(self.objects.open, batch.input_key)
        if not batch.large and await asyncio.to_thread(_size_of, file) > _SMALL_BYTES:
            raise Halted
        cutting = chunks.cut(formats.read(file, options, outcome.findings), batch.records_per_call)
        piece = await asyncio.to_thread(effort.spend, next, cutting, None)
        chunk: dict[str, Any] = {}

        def check_and_read_on(piece: Piece, places: list[Place | None]) -> tuple[dict[str, Any], Piece | None]:
            return _checked(piece, places, checks, with_prints), next(cutting, None)

        while piece:
            if stored == SMALL and not batch.large:
                raise Halted
            places = await _follow_origins(piece, origins, checks)
            # Postgres stores one chunk while the next is made.
            storing = asyncio.create_task(self._store(batch, {} if checks.faults else chunk))
            try:
                chunk, piece = await asyncio.to_thread(effort.spend, check_and_read_on, piece, places)
            finally:
                await storing
            outcome.total += chunk["total"]
            outcome.settled += chunk["settled"]
            stored += 1
        checks.finish(outcome.total, reading.expect_count, reading.expect_total)
        await self._store(batch, chunk)
        outcome.totals = checks.totals.text() if rules.amount else None
        return outcome

    async def _store(self, batch: StoredBatch, chunk: dict[str, Any]) -> None:
        lease = {"batch_id": batch.id, "attempt": batch.attempt}
        if chunk and not await chunks.sql.store_if_current(self.db, **lease, **chunk):
            raise RuntimeError("its lease was lost")

    async def discard_chunks(self, batch: StoredBatch) -> None:
        while await chunks.sql.discard_some(self.db, batch_id=batch.id, attempt=batch.attempt):
            pass


def _size_of(file: BinaryIO) -> int:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


async def _follow_origins(piece: Piece, origins: Origins, checks: Checks) -> list[Place | None]:
    named = [(record.origin, at) for at, record in enumerate(piece.records) if record.origin and not record.settled]
    places: list[Place | None] = [None] * len(piece.records) if named else []
    # By name, so that a summary which was sorted by hand still opens each chunk about once.
    for _, at in sorted(named, key=lambda one: (len(one[0]), one[0])):
        record = piece.records[at]
        try:
            places[at] = await origins.of(record)
            record.settled = places[at] is None
        except BadRecord as fault:
            checks.note(record, piece.first_index + at, str(fault))
    return places


def _checked(piece: Piece, origins: list[Place | None], checks: Checks, with_prints: bool) -> dict[str, Any]:
    """The columns of its row."""
    details = checks.details(piece)
    details.origins = origins
    settled = [at for at, record in enumerate(piece.records) if record.settled]
    for at in settled:
        piece.tasks[at] = Task(piece.tasks[at].call, 0, SETTLED, State.FAILED)
    texts = [record.text for record in piece.records]
    return {
        "first_index": piece.first_index,
        "total": len(texts),
        "settled": len(settled),
        "records": chunks.pack(texts),
        "tasks": chunks.pack(piece.tasks),
        "prints": prints.packed(texts) if with_prints else None,
        "details": chunks.pack(details),
        "has_keys": bool(details.keys or origins),
    }
