"""Removes ended batches: first the row, which hides the batch from the API, and then its tasks and objects."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_batch.screening import keys
from duely_batch.storage.object_keys import manifest_key, summaries_prefix
from duely_batch.storage.objects import Objects
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "retention")

_BATCHES = 20
_CHUNKS = 50


class _ExpiredBatch(Struct):
    id: UUID
    partner_id: UUID
    input_key: str


_expired = sql.rows("expired", _ExpiredBatch)


async def remove_ended(objects: Objects, db: Database, before: datetime, limit: int) -> int:
    await sql.expire(db, before=before, limit=_BATCHES)
    expired = await _expired(db, limit=_BATCHES)
    for batch in expired:
        if await keys.free_some(db, batch.id):
            continue
        if not await sql.remove_tasks(db, id=batch.id, chunks=_CHUNKS, responses=limit):
            await objects.remove(manifest_key(batch.partner_id, batch.id))
            await objects.remove(batch.input_key)
            await objects.clear(summaries_prefix(batch.partner_id, batch.id))
            await sql.forget(db, id=batch.id)
    removed_keys: int = await keys.sql.remove_ended(db, limit=limit)
    return len(expired) + removed_keys
