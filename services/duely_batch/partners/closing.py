"""Ends a closed partner's batches and, after the retention, removes all that it has left."""

from datetime import datetime
from uuid import UUID

from duely_batch.batches.store import StoredBatch
from duely_batch.pipeline import feed
from duely_batch.storage.object_keys import drafts_prefix, folders_of, owner_of, partner_of
from duely_batch.storage.objects import Objects
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "closing")

_POLL_SECONDS = 2.0
_BATCHES = 20
_KEYS = 10_000

_lock_live = sql.row_or_none("lock_live", StoredBatch)


async def cancel_one(db: Database) -> float:
    async with db.transaction() as tx:
        if (batch := await _lock_live(tx)) is None:
            return _POLL_SECONDS
        await feed.stop(tx, batch, "cancelled", "its partner was closed")
    return 0


async def remove_some(objects: Objects, db: Database, before: datetime, limit: int) -> bool:
    """One step for one partner. The batches' own retention removes the tasks of those that this expires."""
    if (id := await sql.next_to_remove(db, before=before)) is None:
        return False
    if not (
        await sql.expire(db, id=id, limit=_BATCHES)
        or await sql.remove_keys(db, id=id, limit=_KEYS)
        or await sql.forget_keyed(db, id=id, limit=limit)
        or await _remove_drops(objects, db, id, limit)
    ):
        await _clear(objects, str(id))
        await sql.mark_removed(db, id=id)
    return True


async def _remove_drops(objects: Objects, db: Database, id: UUID, limit: int) -> bool:
    keys = await sql.drops(db, hex=id.hex, limit=limit)
    for key in keys:
        await objects.clear(drafts_prefix(key))
    for spelling in {owner_of(key) for key in keys if partner_of(key) == id}:
        await _clear(objects, spelling)
    await sql.forget_drops(db, keys=keys)
    return bool(keys)


async def _clear(objects: Objects, partner: str) -> None:
    for folder in folders_of(partner):
        await objects.clear(folder)
