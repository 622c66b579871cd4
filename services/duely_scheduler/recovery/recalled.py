"""Loads and stores schedules while a topic is read back. Nothing fires, and nothing goes to the journal again."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from uuid import UUID

from duely_bus import outbox
from duely_contracts.topics import EVENTS
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_platform.recovery.findings import Finding, add_to_do
from duely_recurrence import RecurrenceError
from duely_scheduler.cycles import history, placing, store
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.schedules.row import CHANGE_FORGOTTEN, StoredSchedule

sql = load_sql(__file__, "recalled")

_lock = sql.rows("lock", StoredSchedule)
_LOST = (
    "These schedules were made in the forgotten stretch and could not be read back, so they no longer run. "
    "Have their partners make them again, from after the last order that ran."
)


async def lock(tx: Transaction, ids: Collection[UUID]) -> dict[UUID, LockedSchedule]:
    rows = await _lock(tx, ids=list(ids))
    cycles, now = await store.cycles_of(tx, rows), await store.now(tx)
    return {row.id: LockedSchedule(row, now, cycles[row.id]) for row in rows}


async def save(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    if not schedules:
        return
    for one in schedules:
        _look_ahead(one)
    await store.lift_sequences(tx, schedules)
    await store.update(tx, schedules)
    await store.save_cycles(tx, schedules)
    await history.record_skips(tx, schedules)
    await outbox.send(tx, EVENTS, [event for one in schedules for event in one.events])


def stop(schedule: LockedSchedule, error: str = CHANGE_FORGOTTEN) -> None:
    """For one that is known to have changed, but not how. As it was, it might charge the wrong sum, or twice."""
    row = schedule.row
    if row.error != error:
        row.state, row.paused_until, row.error, row.announce_at = "paused", None, error, None
        schedule.emit("paused", error=row.error)


async def note_lost(tx: Transaction, finding: Finding, names: dict[UUID, str]) -> None:
    """Of the schedules that the database lacks, those that it does not know to be deleted."""
    if names and (lost := await sql.never_deleted(tx, ids=list(names))):
        await add_to_do(tx, finding, "lost_schedules", _LOST, [names[id_] for id_ in lost])


def named(id_: UUID, partner_id: UUID, external_id: str | None = None) -> str:
    return f"{id_} of partner {partner_id}" + (f" ({external_id})" if external_id else "")


def _look_ahead(schedule: LockedSchedule) -> None:
    row, now = schedule.row, schedule.now
    row.wake_at = now if row.state == "active" else None  # Dispatch deals with a rule that cannot be read.
    with suppress(RecurrenceError):
        placing.tidy(schedule.agenda, now)
        schedule.look_ahead()
    if row.remind_before and row.wake_at:
        row.wake_at = min(row.wake_at, now)  # the next pass works out when the reminders are due
