"""Brings one recalled batch up to the last that is known of it. Every step is safe to repeat."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID, uuid4

import msgspec
from msgspec import Struct, structs

from duely_batch.batches import second_approver
from duely_batch.batches import store as batches
from duely_batch.batches.store import ENDED, StoredBatch, Terms
from duely_batch.drops import store as drops
from duely_batch.formats import choose
from duely_batch.pipeline import feed
from duely_batch.recovery import reading, recall, sent, to_do
from duely_batch.recovery.sent import Stretch
from duely_batch.screening import marks, overlap
from duely_batch.storage import chunks, manifests
from duely_batch.storage.manifests import Manifest
from duely_batch.storage.object_keys import upload_key
from duely_batch.storage.objects import Objects
from duely_batch.storage.tasks import REPEAT, WITHHELD
from duely_contracts.events import Event
from duely_contracts.job_directory import JobDirectory
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import Problem

sql = load_sql(__file__, "rebuild")

_STOPS = {"batch.failed": "failed", "batch.cancelled": "cancelled", "batch.expired": "cancelled"}


class _Recalled(Struct):
    manifest: str | None
    cancelled: int | None
    event: bytes | None
    to_do: str | None


_recalled = sql.one_row("recalled", _Recalled)
_let_run = sql.one_row("let_run", StoredBatch)


def _has_forgotten_approval(batch: StoredBatch, manifest: Manifest) -> bool:
    """A manifest still shows its uploader's approval after `second_approver` has withdrawn it."""
    is_withdrawn = batch.file_rules().second_approver and second_approver.is_own(batch, manifest.approved_by)
    return manifest.approved_at is not None and not (batch.approved_at or batch.stop or is_withdrawn)


@dataclass
class Rebuild:
    db: Database
    objects: Objects
    jobs: JobDirectory
    id: UUID
    until: datetime
    is_blind: bool  # the topics may lack some of what was sent

    async def run(self) -> None:
        recalled, stretches = await _recalled(self.db, id=self.id), await sent.messages(self.db, batch_id=self.id)
        manifest = manifests.decode(recalled.manifest) if recalled.manifest else None
        event = msgspec.json.decode(recalled.event, type=Event) if recalled.event else None
        is_foreign = manifest is not None and not await manifests.sql.is_own(self.db, written_by=manifest.written_by)
        if manifest and is_foreign:
            # Another installation's approval counts for nothing. Its stop may be ours, unless the topics would say so.
            manifest = structs.replace(manifest, approved_at=None)
            manifest = manifest if self.is_blind else structs.replace(manifest, stop=None, redrive=0)
        if await drops.batch(self.db, id=self.id) is None:
            if recalled.manifest and manifest:
                is_unproven = (self.is_blind or is_foreign) and not (stretches or event)
                recalled.to_do = await self._restore(manifest, recalled.manifest, is_unproven)
            elif not (stretches and await self._restore_from(stretches[0], event)):
                await self._note("batches_lost_after_running" if stretches else "batches_lost")
                await sent.sql.forget(self.db, batch_id=self.id)
                return
        if recalled.to_do == "batches_to_approve" and not stretches:
            await reading.read_and_hold(self.db, self.objects, await self._batch())
            return
        if event and event.data.sequence <= await sql.sequence(self.db, id=self.id):
            event = None
        await self._bring_on(manifest, event, stretches)
        await self._stop(manifest, event, recalled.cancelled)
        if event:
            await sql.remember_event(self.db, id=self.id, sequence=event.data.sequence, revision=event.data.revision)
        await sent.sql.forget(self.db, batch_id=self.id)

    async def _restore(self, manifest: Manifest, text: str, is_unproven: bool) -> str | None:
        file = await asyncio.to_thread(self.objects.find, manifest.input_key)
        async with self.db.transaction() as tx:
            await manifests.sql.restore(tx, manifest=text)
            if manifest.drop_key:
                await sql.note_drop(tx, key=manifest.drop_key, id=self.id, size=file and file.size)
            # While it is held its records stand against the same file, which a stop would let run.
            if is_unproven and (manifest.started or not manifest.stop):
                await sql.always_hold(tx, id=self.id)
                await recall.sql.note_to_do(tx, id=self.id, code="batches_to_approve")
                return "batches_to_approve"
        return None

    async def _restore_from(self, stretch: Stretch, event: Event | None) -> bool:
        """With no manifest, the job's present rules have to do. False if the job has gone too."""
        message = await sent.read(self.db, stretch)
        try:
            job = await self.jobs.look_up(message.partner_id, str(message.job_id))
        except Problem as problem:
            raise ConnectionError(problem.detail) from None
        if job is None:
            return False
        count = message.calls[0].count
        async with self.db.transaction() as tx:
            await batches.create(
                tx,
                id=self.id,
                partner_id=message.partner_id,
                job=replace(job, records_per_call=max(job.records_per_call, 2) if count else 1),
                name=event.data.name if event else None,
                input_key=upload_key(message.partner_id, uuid4()),
                options=choose(),
                terms=Terms(labels=message.labels),
            )
            await sql.backdate(tx, id=self.id, at=message.uploaded_at or self.until)
        return True

    async def _bring_on(self, manifest: Manifest | None, event: Event | None, stretches: list[Stretch]) -> None:
        before, last = await self._batch(), event.type if event else None
        has_started = bool(stretches) or last in ("batch.started", "batch.done")
        is_approved = False
        if manifest and _has_forgotten_approval(before, manifest) and last != "batch.held":
            by = {"by": manifest.approved_by, "name": manifest.approved_by_name}
            await sql.approve(self.db, id=self.id, at=manifest.approved_at, repeats=manifest.repeats, **by)
            is_approved = True
        if before.state == "received":
            is_approved = is_approved or before.approved_at is not None
        if not (has_started or is_approved):
            return
        if not before.total and not await reading.read(self.db, self.objects, before, stretches, event):
            return
        if has_started and not before.started:
            # As its forgotten screening did, since what they repeated may have failed while the batch waited.
            for first_index in await overlap.sql.chunks_with_repeats(self.db, id=self.id):
                async with self.db.transaction() as tx:
                    [batch] = await batches.lock(tx, ids=[self.id])
                    await marks.take_back(tx, batch, first_index)
        for stretch in stretches:
            message = await sent.read(self.db, stretch)
            if message.redrive > (await self._batch()).redrive:
                # Nothing was pending at a redrive, and its screening may have left out what was withheld.
                await sent.fail_unsent(self.db, self.id, REPEAT if last == "batch.done" else WITHHELD)
                await self._note("redrives_cut_short" if last in (None, "batch.started") else None)
            async with self.db.transaction() as tx:
                await sent.mark(tx, message)
        if last == "batch.done":
            await sent.fail_unsent(self.db, self.id, REPEAT)
        async with self.db.transaction() as tx:
            [batch] = await batches.lock(tx, ids=[self.id])
            if batch.unscreened or not batch.started:
                has_more = await chunks.first_unsent(tx, batch_id=self.id) is not None
                await _let_run(tx, id=self.id, started=has_started, screen=has_more or not has_started)

    async def _stop(self, manifest: Manifest | None, event: Event | None, cancelled: int | None) -> None:
        """Stops it if its last redrive was stopped, and otherwise moves it on."""
        async with self.db.transaction() as tx:
            [batch] = await batches.lock(tx, ids=[self.id])
            ending, reason = None, None
            if manifest and manifest.redrive > batch.redrive:
                if self.is_blind or not event or event.type == "batch.started":
                    code = "batches_to_compare" if self.is_blind else "redrives_cut_short"
                    await recall.sql.note_to_do(tx, id=self.id, code=code)
            elif manifest and manifest.stop and manifest.redrive == batch.redrive:
                ending, reason = manifest.stop, manifest.stop_reason
            if event and event.type in _STOPS:
                ending, reason = _STOPS[event.type], event.data.error
            if cancelled is not None and cancelled >= batch.redrive:
                ending = ending or "cancelled"
            if ending and (batch.pending or batch.state not in ENDED) and batch.stop_reason in (None, to_do.FILE_LOST):
                await feed.stop(tx, batch, ending, reason)
            elif batch.started and (batch.pending or batch.state not in ENDED):
                await feed.advance(tx, batch)

    async def _batch(self) -> StoredBatch:
        [batch] = await batches.lock(self.db, ids=[self.id])
        return batch

    async def _note(self, code: str | None) -> None:
        if code:
            await recall.sql.note_to_do(self.db, id=self.id, code=code)
