"""Removes ended work, a little at a time."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from duely_platform.audit import entries
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.service import Service
from duely_platform.work.loops import Loop

sql = load_sql(__file__, "retention")

STEP_ROWS = 1000
_BUSY_SECONDS = 0.05

# Called as `remove(db, before=instant, limit=rows)`. Removes some of what ended before that, and says how many.
Remove = Callable[..., Awaitable[Any]]


def add_retention_loop(service: Service, *removers: Remove) -> None:
    one_pass = partial(remove_some, service.db, service.settings.retention, (sql.remove_idempotency_keys, *removers))
    service.loops.append(Loop(f"{service.name}.retention", service.recovery.unless_held(one_pass)))
    of_audit = partial(_remove_entries, service.db, service.settings.audit_retention)
    service.loops.append(Loop(f"{service.name}.audit_retention", service.recovery.unless_held(of_audit)))


async def _remove_entries(db: Database, retention: timedelta) -> float:
    return _pause(await entries.sql.remove_old(db, retention=retention, limit=STEP_ROWS), retention)


async def remove_some(db: Database, retention: timedelta, removers: Sequence[Remove]) -> float:
    # A little longer than an inbox takes a repeat of a message, so that clocks which differ leave no gap.
    before = await sql.ago(db, period=retention + min(retention / 10, timedelta(hours=1)))
    removed = [await remove(db, before=before, limit=STEP_ROWS) for remove in removers]
    return _pause(any(removed), retention)


def _pause(has_removed: bool, retention: timedelta) -> float:
    return _BUSY_SECONDS if has_removed else min(retention.total_seconds() / 2, 60)
