"""A copy of each batch's row in the object store, from which a restored database gets the batch back."""

import asyncio
import logging
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_batch.batches.store import StoredBatch
from duely_batch.storage.object_keys import MANIFESTS, manifest_key
from duely_batch.storage.objects import Objects
from duely_contracts.files import Repeats
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

log = logging.getLogger(__name__)
sql = load_sql(__file__, "manifests")

# A manifest is written a moment after its row was read, and the store has a clock of its own.
_EARLIER = timedelta(minutes=1)
_CLOCKS_DIFFER = timedelta(hours=1)
_READS_AT_ONCE = 16


class Manifest(Struct):
    """The columns that are read here. `restore` takes the others straight from the text."""

    id: UUID
    partner_id: UUID
    input_key: str
    written_at: datetime
    repeats: Repeats
    redrive: int
    started: bool
    stop: str | None
    stop_reason: str | None
    approved_at: datetime | None
    approved_by: UUID | None
    approved_by_name: str | None
    drop_key: str | None
    written_by: UUID | None = None  # a name from `lineage`, since a copy of Duely may share the store


decode = msgspec.json.Decoder(Manifest).decode


async def write(db: Database, objects: Objects, batch: StoredBatch) -> None:
    async def content() -> AsyncIterator[bytes]:
        yield text.encode()

    if text := await sql.of_batch(db, id=batch.id):
        await objects.write(manifest_key(batch.partner_id, batch.id), content())


async def written_since(objects: Objects, since: datetime) -> AsyncIterator[tuple[Manifest, str]]:
    """Each with its text. A store that was copied shows every object as new, so the text has the last word."""
    async for found in objects.listing.whole(MANIFESTS):
        keys = [one.key for one in found.entries if not one.written_at or one.written_at + _CLOCKS_DIFFER >= since]
        for first in range(0, len(keys), _READS_AT_ONCE):
            reads = [asyncio.to_thread(_read, objects, key) for key in keys[first : first + _READS_AT_ONCE]]
            for manifest, text in filter(None, await asyncio.gather(*reads)):
                if manifest.written_at + _EARLIER >= since:
                    yield manifest, text


def _read(objects: Objects, key: str) -> tuple[Manifest, str] | None:
    try:
        if not objects.can_address(key):
            raise LookupError("it was never finished")
        text = objects.open(key).read().decode()
        return decode(text), text
    except (LookupError, ValueError, msgspec.DecodeError) as error:
        log.warning("the manifest %r cannot be read, and is left out: %s", key, error)
        return None
