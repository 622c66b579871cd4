"""Makes a batch of a file in `input/`, once for each content that its name has had."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID, uuid4, uuid5

from duely_batch.batches import store as batches
from duely_batch.batches.store import Terms
from duely_batch.batches.upload import LONGEST_NAME
from duely_batch.drops import store
from duely_batch.drops.beginnings import Beginnings
from duely_batch.drops.store import StoredDrop, sql
from duely_batch.drops.unfinished import ends_in_mid_line, is_open_for_writing
from duely_batch.formats import LARGEST_FILE, Options, Unreadable, choose
from duely_batch.partners.standing import in_good_standing
from duely_batch.storage.entries import Entry
from duely_batch.storage.object_keys import INPUT, upload_key
from duely_batch.storage.objects import Objects
from duely_bus import outbox
from duely_contracts.events import EventData, new_event
from duely_contracts.job_directory import JobDirectory, KnownJob
from duely_contracts.topics import EVENTS
from duely_platform.db.database import Database, Transaction
from duely_platform.error_text import storable
from duely_platform.http.problems import Problem, invalid

log = logging.getLogger(__name__)

_BLOCK = 1024 * 1024
_MOST_SIZES = 100


@dataclass
class Intake:
    db: Database
    objects: Objects
    jobs: JobDirectory

    async def take(self, entry: Entry, has_long_been_still: bool = True) -> bool:
        """False if the file may have been cut short, and has to be still for longer."""
        before = (await store.versions(self.db, [entry.key])).get(entry.key, "")
        if before == entry.version or not await in_good_standing(self.db, [entry.key]):
            return True
        if not self.objects.can_address(entry.key):
            cause = "path: may not hold a control character, or end in # and digits; rename the file"
            await self._refuse(entry, before, cause, with_output=False)
            return True
        try:
            folder = self.objects.folder
            if folder is not None and await asyncio.to_thread(is_open_for_writing, folder / entry.key):
                return True
            partner_id, job, name = _address(entry.key)
            if entry.size > LARGEST_FILE:
                raise invalid("file", "may be at most 2 GiB")
            known = await self.jobs.find(partner_id, job)
            options = choose(name=name, defaults=known.files)
            is_table = options.format not in ("json", "jsonl", "xlsx")
            may_be_cut = is_table and not has_long_been_still
            if folder and may_be_cut and await asyncio.to_thread(ends_in_mid_line, folder / entry.key):
                return False
            await self._start(entry, before, partner_id, known, name, options)
        except Unreadable:
            pass  # The file changed while it was copied. A later sweep finds the new version.
        except Problem as problem:
            if problem.status_code != 422:
                raise
            await self._refuse(entry, before, problem.detail)
        return True

    async def report_unlistable(self, folder: str, cause: str) -> None:
        """Once a day, to the log and to the partner."""
        entry = Entry(storable(f"{folder}/"), 0, datetime.now(UTC).date().isoformat())
        if (before := (await store.versions(self.db, [entry.key])).get(entry.key, "")) != entry.version:
            detail = (
                f"path: files in {entry.key} may not be found until you remove the key there that has an empty part, "
                f'".", ".." or a control character: {cause}'
            )
            log.warning("%r", detail)
            await self._refuse(entry, before, storable(detail), with_output=False)

    async def _start(
        self, entry: Entry, before: str, partner_id: UUID, job: KnownJob, name: str, options: Options
    ) -> None:
        seen = Beginnings(partner_id, entry.key, await sql.sizes(self.db, key=entry.key) or ())

        async def content() -> AsyncIterator[bytes]:
            file = await asyncio.to_thread(self.objects.open, entry.key, entry.version)
            while block := await asyncio.to_thread(file.read, _BLOCK):
                seen.add(block)
                yield block

        # The batch reads a copy, so the partner may touch, replace or remove its file from here on.
        copy = upload_key(partner_id, uuid4())
        await self.objects.write(copy, content())
        batch_id, used = seen.batch_id(), False
        try:
            async with self.db.transaction() as tx:
                if not (row := await _lock_if_unchanged(tx, entry, before)):
                    return
                # After a restore, a batch can come back without the name of its file.
                used = batch_id not in row.batch_ids and await store.batch(tx, id=batch_id) is None
                await _note(tx, entry, list({*row.batch_ids, batch_id}), batch_id)
                if used:
                    await sql.note_size(tx, key=entry.key, size=seen.size, most=_MOST_SIZES)
                    extends = await sql.last_that_ran(tx, ids=[one for one in seen.found if one in row.batch_ids])
                    await batches.create(
                        tx,
                        id=batch_id,
                        partner_id=partner_id,
                        job=job,
                        name=name[-LONGEST_NAME:],
                        input_key=copy,
                        options=options,
                        terms=Terms(
                            extends=extends,
                            extends_a_line=seen.found.get(extends, False),
                            drop_key=entry.key,
                            dropped_at=entry.written_at,
                        ),
                    )
        finally:
            # A commit that reports an error may still have happened.
            if not used:
                await self.objects.discard(copy)

    async def _refuse(self, entry: Entry, before: str, cause: str, with_output: bool = True) -> None:
        async with self.db.transaction() as tx:
            if not (row := await _lock_if_unchanged(tx, entry, before)):
                return
            now = await _note(tx, entry, row.batch_ids, error=cause)
            if not with_output:
                await sql.leave_output(tx, key=entry.key)
            # A path that names no partner has nobody to tell.
            with suppress(Problem):
                # A partner's whole folder names no job.
                partner_id, job, name = _address(entry.key + ("/" if entry.key.split("/")[2:] == [""] else ""))
                subject = uuid5(partner_id, f"{entry.version} {entry.key}")
                data = EventData(1, job=job[:100], name=name[-LONGEST_NAME:], error=cause)
                await outbox.send(tx, EVENTS, [new_event("batch.failed", subject, partner_id, now, data)])


async def _lock_if_unchanged(tx: Transaction, entry: Entry, before: str) -> StoredDrop | None:
    """None if another replica has read the file meanwhile, perhaps a newer version of it, or if it has to wait."""
    if not await in_good_standing(tx, [entry.key]):
        return None
    row = await store.lock(tx, key=entry.key)
    return row if row.version == before else None


async def _note(
    tx: Transaction, entry: Entry, batch_ids: list[UUID], batch_id: UUID | None = None, error: str | None = None
) -> datetime:
    file = {"key": entry.key, "version": entry.version}
    now: datetime = await sql.note(tx, **file, batch_ids=batch_ids, batch_id=batch_id, error=error)
    return now


def _address(key: str) -> tuple[UUID, str, str]:
    try:
        partner, job, name = key.removeprefix(INPUT).split("/", 2)
        return UUID(partner), job, name
    except ValueError:
        raise invalid("path", "must be input/PARTNER_ID/JOB/NAME") from None
