"""The loop that places every schedule again once a release has brought new zone or holiday data."""

import logging
from datetime import datetime
from functools import cache
from importlib.metadata import version
from uuid import UUID

from msgspec import Struct, structs

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.error_text import describe
from duely_scheduler.cycles import changing, store
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.schedules.row import StoredSchedule

log = logging.getLogger(__name__)
sql = load_sql(__file__, "new_data")

_SCHEDULES = 100
_IDLE_SECONDS = 60.0


class _Position(Struct):
    after_id: UUID


_start_or_go_on = sql.row_or_none("start_or_go_on", _Position)
_lock_next = sql.rows("lock_next", StoredSchedule)


@cache
def installed_data() -> str:
    return f"tzdata {version('tzdata')}, holidays {version('holidays')}"


async def place_some(db: Database, data: str, now: datetime | None = None) -> float:
    """Dispatch places a schedule whenever it looks at one. This finds those that it would look at too late."""
    async with db.transaction() as tx:
        if (position := await _start_or_go_on(tx, data=data, lowest=UUID(int=0))) is None:
            return _IDLE_SECONDS
        rows = await _lock_next(tx, after_id=position.after_id, limit=_SCHEDULES)
        live = [row for row in rows if row.state != "done" and not row.cannot_run]
        schedules, _ = await changing.load(tx, live, now or await store.now(tx))
        await store.save(tx, [one for one in schedules if _has_moved(one)])
        await sql.move_on(tx, after_id=rows[-1].id if rows else None)
        tx.wake(store.SIGNAL)
    if not rows:
        log.info("every schedule has been placed under %s", data)
    return 0


def _has_moved(schedule: LockedSchedule) -> bool:
    before = structs.replace(schedule.row)
    try:
        schedule.place()
        schedule.conclude()
    except Exception as error:
        log.warning("schedule %s cannot be placed: %s", before.id, describe(error))
        return False
    return before != schedule.row or bool(schedule.stored_cycles)
