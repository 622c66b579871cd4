"""The dispatch pass: one transaction that fires due schedules and moves them on. Any number may run at once."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import NamedTuple
from uuid import UUID

from msgspec import Struct

from duely_platform.db.database import Database, Transaction
from duely_platform.db.errors import is_outage
from duely_platform.db.slow_looks import NO_MARK, SlowLooks, mark_for
from duely_platform.db.sql import load_sql
from duely_platform.error_text import describe
from duely_platform.work.back_off import back_off
from duely_platform.work.halving import in_halves
from duely_platform.work.loops import FAILURES
from duely_scheduler.cycles import downtime, store
from duely_scheduler.cycles.downtime import Downtime
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.plan import BookedPause, Cycle
from duely_scheduler.cycles.store import PASS_BYTES, PASS_STEPS
from duely_scheduler.partners import suspensions
from duely_scheduler.schedules import own_pauses
from duely_scheduler.schedules.row import StoredSchedule

log = logging.getLogger(__name__)
sql = load_sql(__file__, "passes")

_PASS_SECONDS = 0.25
# These two spread the tries of a schedule that fails over about four minutes.
MOST_FAILURES = 10
_DELAYS = timedelta(seconds=1), timedelta(minutes=1)


_lock_due = sql.rows("lock_due", StoredSchedule)
_lock_due_of_each_partner = sql.rows("lock_due_of_each_partner", StoredSchedule)
_lock_if_due = sql.rows("lock_if_due", StoredSchedule)


class Pass(NamedTuple):
    advanced: int
    dispatched: int


class _Due(Struct):
    first_at: datetime | None  # None if nothing is due
    is_crowded: bool  # more is due than a pass takes
    took: float


_look = sql.one_row("look", _Due)


class Head:
    """Where one ticker looks for due schedules."""

    def __init__(self) -> None:
        self.mark = NO_MARK
        self._looks = SlowLooks()

    async def look(self, db: Database, now: datetime) -> _Due:
        is_whole = self._looks.is_whole_look_due
        due = await _look(db, mark=NO_MARK if is_whole else self.mark, now=now, limit=PASS_STEPS, bytes=PASS_BYTES)
        self.mark = mark_for(due.first_at, now) if not is_whole or self._looks.was_slow(due.took) else NO_MARK
        return due


async def dispatch(db: Database, now: datetime | None = None, head: Head | None = None) -> Pass:
    """`now` is Postgres's unless given."""
    now = await downtime.note_dispatch(db, now)
    due = await (head or Head()).look(db, now)
    if due.first_at is None:
        return Pass(0, 0)
    rows: list[StoredSchedule] = []
    try:
        async with db.transaction() as tx:
            rows = await _lock(tx, now, due)
            return await _advance(tx, rows, now)
    except Exception as error:
        if is_outage(error) or not rows:
            raise
    return await _in_smaller_passes(db, rows, now)


async def _in_smaller_passes(db: Database, rows: Sequence[StoredSchedule], now: datetime) -> Pass:
    """After a pass that could not be stored. That may be no schedule's fault, so it pauses none."""
    passes: list[Pass] = []

    async def advance(part: Sequence[StoredSchedule]) -> None:
        async with db.transaction() as tx:
            done = await _advance(tx, await _lock_if_due(tx, ids=[row.id for row in part], now=now), now)
        passes.append(done)

    await in_halves(rows, advance, lambda row, error: _postpone(db, row, now, error))
    return Pass(sum(one.advanced for one in passes), sum(one.dispatched for one in passes))


async def _lock(tx: Transaction, now: datetime, due: _Due) -> list[StoredSchedule]:
    """In a crowd each partner first gets an equal part, so that a burst delays only its owner. The earliest fill up."""
    rows: list[StoredSchedule] = []
    if due.is_crowded:
        await sql.forbid_sorting(tx)
        rows += await _lock_due_of_each_partner(tx, first_at=due.first_at, now=now, limit=PASS_STEPS, bytes=PASS_BYTES)
    room = PASS_BYTES - sum(row.size for row in rows)
    if len(rows) < PASS_STEPS and room > 0:
        taken = [row.id for row in rows]
        rows += await _lock_due(
            tx, first_at=due.first_at, now=now, taken=taken, limit=PASS_STEPS - len(rows), bytes=room
        )
    return rows


async def _advance(tx: Transaction, rows: Sequence[StoredSchedule], now: datetime) -> Pass:
    if not rows:
        return Pass(0, 0)
    downtimes = await downtime.since(tx, min(row.due_since or now for row in rows), now)
    cycles = await store.cycles_of(tx, rows)
    suspended = await suspensions.of(tx, rows, now)
    # In a thread, since one rule can take longer to read than other work should wait.
    advanced, broken = await asyncio.to_thread(_work_out, rows, cycles, suspended, downtimes, now)
    for row, error in broken:
        # It may pass, or it may last, as when tzdata has dropped its zone. Neither may fail the pass for others.
        if is_outage(error) or row.failures + 1 < MOST_FAILURES:
            await _postpone(tx, row, now, error)
        else:
            await _pause_broken(tx, row, now, describe(error))
    return Pass(len(advanced) + len(broken), await store.save(tx, advanced))


def _work_out(
    rows: Sequence[StoredSchedule],
    cycles: Mapping[UUID, list[Cycle]],
    suspended: Mapping[UUID, list[BookedPause]],
    downtimes: list[Downtime],
    now: datetime,
) -> tuple[list[LockedSchedule], list[tuple[StoredSchedule, Exception]]]:
    """It may stop before the last of the rows, so it goes round their partners."""
    advanced, broken = [], []
    written = own_bytes = 0
    stop_at = time.monotonic() + _PASS_SECONDS
    for row in _round_the_partners(rows):
        try:
            locked = LockedSchedule(row, now, cycles[row.id], suspensions=suspended[row.partner_id])
            locked.place()
            locked.advance(downtimes, store.steps_for(row, len(rows)), PASS_BYTES // len(rows))
            locked.conclude()
        except Exception as error:
            broken.append((row, error))
            continue
        advanced.append(locked)
        written += len(locked.skips) + len(locked.events) + len(locked.agenda.rows)
        own_bytes += sum(fired.own_bytes for fired in locked.fired) if row.has_rows else 0
        if written > 5 * PASS_STEPS or own_bytes > PASS_BYTES or time.monotonic() > stop_at:
            break
    return advanced, broken


def _round_the_partners(rows: Sequence[StoredSchedule]) -> list[StoredSchedule]:
    by_partner: defaultdict[UUID, list[StoredSchedule]] = defaultdict(list)
    for row in rows:
        by_partner[row.partner_id].append(row)
    return [row for round_ in zip_longest(*by_partner.values()) for row in round_ if row is not None]


async def _postpone(db: Database | Transaction, row: StoredSchedule, now: datetime, error: Exception) -> None:
    FAILURES.labels("scheduler.dispatch").inc()
    log.warning("schedule %s could not be advanced, and will be tried again: %s", row.id, describe(error))
    await sql.postpone(db, id=row.id, now=now, until=now + back_off(row.failures + 1, *_DELAYS))


async def _pause_broken(tx: Transaction, row: StoredSchedule, now: datetime, error: str) -> None:
    log.error("paused schedule %s, which cannot be advanced: %s", row.id, error)
    row.sequence = await sql.pause_with_error(tx, id=row.id, error=error)
    await own_pauses.announce(tx, [(row, now, error)])
