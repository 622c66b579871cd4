"""The stretches in which no dispatch ran. Only they make an occurrence missed: no backlog or upgrade does."""

from datetime import datetime, timedelta

from msgspec import Struct

from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "downtime")

# The ticker looks at least once a second, so a shorter gap is no downtime.
SHORTEST = timedelta(seconds=2)
_WRITE_EVERY = timedelta(seconds=0.5)
# The gateway tries again within two seconds, once this process is ready and can be reached.
_LONGEST_SETTLING = timedelta(seconds=10)


class Downtime(Struct):
    since: datetime
    until: datetime
    forgotten: bool = False  # It ends with a restore, so dispatch may have run in it after all.


_between = sql.rows("between", Downtime)


async def note_dispatch(db: Database, now: datetime | None) -> datetime:
    """Record that dispatch is running, and the downtime that this ends, if any. Returns the time that was noted."""
    noted: datetime = await sql.note_dispatch(db, now=now, shortest=SHORTEST, every=_WRITE_EVERY)
    return noted


async def seconds_to_settle(db: Database) -> float:
    """For how long to leave what fell due in a downtime, so that the gateway can tell of suspensions in it."""
    now = await note_dispatch(db, None)
    return max(await sql.seconds_to_settle(db, now=now, longest=_LONGEST_SETTLING) or 0.0, 0.0)


async def since(tx: Transaction, earliest: datetime, now: datetime) -> list[Downtime]:
    """With the one that is still going on, if dispatch is not running now."""
    return await _between(tx, earliest=earliest, now=now, shortest=SHORTEST)
