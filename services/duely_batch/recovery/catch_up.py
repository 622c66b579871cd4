"""The last step of catching up: rebuild the recalled batches, and mend what the object store or the topics lack."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from msgspec import Struct

from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.pipeline import stages
from duely_batch.recovery import ask_again, recall, to_do
from duely_batch.recovery.rebuild import Rebuild, sql
from duely_batch.storage import manifests
from duely_batch.storage.object_keys import SUMMARIES
from duely_batch.storage.objects import Objects
from duely_contracts.job_directory import JobDirectory
from duely_platform.db.database import Database
from duely_platform.db.errors import is_fault
from duely_platform.recovery.findings import Finding, add_to_do
from duely_platform.recovery.hold import Recovery

log = logging.getLogger(__name__)


class _Summary(Struct):
    id: UUID
    summary_key: str


_unread = sql.rows("unread", StoredBatch)
_summaries = sql.rows("summaries", _Summary)


@dataclass
class CatchUp:
    db: Database
    objects: Objects
    jobs: JobDirectory
    retention: timedelta

    async def step(self, recovery: Recovery, finding: Finding) -> None:
        waiting = [one for one in recovery.findings if not one.caught_up]
        await self.run(finding, waiting, recovery.can_recall_all(finding))

    async def run(self, finding: Finding, waiting: list[Finding], can_recall_all: bool) -> None:
        db, causes = self.db, {one.cause for one in waiting}
        has_gaps = not can_recall_all
        is_blind = has_gaps and causes != {"dropped_messages"}
        async for manifest, text in manifests.written_since(self.objects, finding.since):
            # Whole topics name every batch of ours, so any other that a stranger has written of is the stranger's.
            is_own = await manifests.sql.is_own(db, written_by=manifest.written_by)
            if is_own or has_gaps or await sql.is_recalled(db, id=manifest.id):
                await recall.sql.note_manifest(db, id=manifest.id, partner_id=manifest.partner_id, manifest=text)
        if is_blind:
            await sql.note_blind(db, ids=[one.id for one in waiting])
            await sql.note_unfinished(db, until=finding.until)
            await add_to_do(db, finding, "uploads_unknown", to_do.SENTENCES["uploads_unknown"])
        await sql.end_leases(db)
        for id in await sql.next_ids(db):
            await self._rebuild(Rebuild(db, self.objects, self.jobs, id, finding.until, is_blind))
        await self._fail_without_file(finding.until)
        await self._write_lost_summaries()
        await sql.queue_idle(db)
        if has_gaps:
            await ask_again.for_all(db, finding.until)
        for code, sentence in to_do.SENTENCES.items():
            if subjects := await sql.to_do(db, code=code):
                await add_to_do(db, finding, code, sentence, subjects)

    async def _rebuild(self, one: Rebuild) -> None:
        """One batch that cannot be rebuilt must not keep every partner on hold."""
        try:
            await one.run()
        except Exception as error:
            if not is_fault(error):
                raise
            log.exception("batch %s could not be brought back", one.id)
            await sql.end_leases(self.db)
            await recall.sql.note_to_do(self.db, id=one.id, code="batches_damaged")

    async def _fail_without_file(self, until: datetime) -> None:
        for batch in await _unread(self.db, until=until):
            if not await self.objects.has(batch.input_key):
                async with self.db.transaction() as tx:
                    await stages.sql.release(tx, id=batch.id)
                    await batches.sql.fail(tx, id=batch.id, error=to_do.FILE_GONE)
                    await batches.announce(tx, batch.id, "batch.failed")
                    await recall.sql.note_batches(tx, ids=[batch.id], partner_ids=[batch.partner_id], cancelled=[None])
                    await recall.sql.note_to_do(tx, id=batch.id, code="batches_lost")

    async def _write_lost_summaries(self) -> None:
        after = UUID(int=0)
        listed = {hash(one.key) async for found in self.objects.listing.whole(SUMMARIES) for one in found.entries}
        while page := await _summaries(self.db, after=after, retention=self.retention):
            for one in page:
                if hash(one.summary_key) not in listed and not await self.objects.has(one.summary_key):
                    await sql.gather_again(self.db, id=one.id)
            after = page[-1].id
