"""The loop that ends the schedules of closed partners. Until it reaches one, the suspension keeps that from running."""

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "closing")

SIGNAL = "closing"
_ROWS = 500
_BUSY_SECONDS = 0.05
_IDLE_SECONDS = 10.0


async def end_some(db: Database) -> float:
    return _BUSY_SECONDS if await sql.end_some(db, limit=_ROWS) else _IDLE_SECONDS
