"""Warns that a file cannot be compared with the batches that a restore has forgotten."""

from datetime import datetime

from msgspec import Struct

from duely_batch.batches.store import StoredBatch
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "forgotten")


class _Stretch(Struct):
    since: datetime | None
    until: datetime | None


_stretch = sql.one_row("stretch", _Stretch)


async def warnings(db: Database, batch: StoredBatch) -> dict[str, str]:
    if batch.state != "received" or (found := await _stretch(db, id=batch.id)).until is None:
        return {}
    return {
        "may_have_run": (
            f"Duely was restored from a backup, and cannot tell what ran from {found.since:%Y-%m-%d %H:%M} to "
            f"{found.until:%Y-%m-%d %H:%M} UTC. If these records were sent in that time, they may have run."
        )
    }
