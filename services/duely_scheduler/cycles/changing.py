"""How a request takes hold of schedules: it first dispatches what was due, so that a change cannot reach back."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from uuid import UUID

from duely_platform.db.database import Transaction
from duely_platform.http.problems import Problem, not_found
from duely_recurrence import RecurrenceError
from duely_scheduler.cycles import downtime, store
from duely_scheduler.cycles.downtime import Downtime
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.times import just_after, naming_the_field
from duely_scheduler.outcomes import last_runs
from duely_scheduler.partners import suspensions
from duely_scheduler.schedules.row import StoredSchedule


async def load(
    tx: Transaction, rows: Sequence[StoredSchedule], now: datetime
) -> tuple[list[LockedSchedule], list[Downtime]]:
    cycles = await store.cycles_of(tx, rows)
    downtimes = await downtime.since(tx, min((row.due_since or now for row in rows), default=now), now)
    suspended = await suspensions.of(tx, rows, now)
    schedules = [LockedSchedule(row, now, cycles[row.id], suspensions=suspended[row.partner_id]) for row in rows]
    heard = await last_runs.of(tx, rows)
    for one in schedules:
        one.heard = heard.get(one.row.id)
    return schedules, downtimes


def catch_up(schedule: LockedSchedule, downtimes: Sequence[Downtime]) -> None:
    row = schedule.row
    try:
        schedule.place()
        whole = schedule.advance(downtimes, store.steps_for(row, 1), store.PASS_BYTES)
        whole = whole and (row.state != "paused" or schedule.skip_before(just_after(schedule.now), "paused"))
    except RecurrenceError:
        # Dispatch has given it up, and only a new timing can mend it.
        if not row.cannot_run:
            raise
        return
    if not whole:
        detail = "the schedule is still working through a backlog; try again shortly, or pause its job to hold the runs"
        raise Problem(409, detail, {"Retry-After": "1"})
    if row.state == "active" and schedule.has_run_out():
        schedule.look_ahead()


def finish(schedule: LockedSchedule) -> None:
    """Fire what a change has made due."""
    schedule.advance([], store.steps_for(schedule.row, 1), store.PASS_BYTES)
    schedule.conclude()


@asynccontextmanager
async def changing(
    tx: Transaction, partner_id: UUID, id_: UUID, now: datetime | None = None
) -> AsyncIterator[LockedSchedule]:
    """One schedule, locked and caught up, and saved at the end. `now` is Postgres's unless given."""
    if not (rows := await store.lock(tx, partner_id=partner_id, ids=[id_])):
        raise not_found("schedule", id_)
    # Read after the lock was won, so it is later than any pass that has touched the row.
    (schedule,), downtimes = await load(tx, rows, now or await store.now(tx))
    with naming_the_field():
        catch_up(schedule, downtimes)
        yield schedule
        finish(schedule)
    await store.save(tx, [schedule])
    tx.wake(store.SIGNAL)
