"""Reads the events back, for what the scheduler did by itself: its own pauses, its reminders, and `schedule.done`.

They also give back the pauses and deletions of a release that had no journal.
"""

from collections.abc import Sequence

from duely_contracts.events import Event
from duely_platform.db.database import Transaction
from duely_platform.recovery.findings import Finding
from duely_recurrence import Occurrence
from duely_scheduler.cycles.locked_schedule import MOST_REMINDED, LockedSchedule
from duely_scheduler.outcomes import streaks
from duely_scheduler.recovery import changes, recalled
from duely_scheduler.schedules.row import CHANGE_FORGOTTEN, JOB_DELETED


async def recall(tx: Transaction, finding: Finding, events: Sequence[Event]) -> None:
    if not (own := [event for event in events if event.type.startswith("schedule.")]):
        return
    await changes.delete(tx, [(event.partnerid, event.subject) for event in own if event.type == "schedule.deleted"])
    known = await recalled.lock(tx, {event.subject for event in own})
    changed = {}
    for event in own:
        if (schedule := known.get(event.subject)) and schedule.row.sequence < event.data.sequence:
            _apply(schedule, event)
            schedule.events, schedule.row.sequence = [], event.data.sequence
            changed[event.subject] = schedule
    await recalled.save(tx, list(changed.values()))
    await streaks.sql.forget(tx, ids=[id_ for id_, one in changed.items() if one.row.has_failed_too_often])


def _apply(schedule: LockedSchedule, event: Event) -> None:
    row, data = schedule.row, event.data
    if event.type == "schedule.paused" and row.state != "done":
        until = row.paused_until if data.error == JOB_DELETED else data.until
        row.state, row.paused_until, row.error = "paused", until, data.error
    elif event.type == "schedule.resumed" and row.state == "paused" and row.error != CHANGE_FORGOTTEN:
        schedule.resume(event.time)
    elif event.type == "schedule.done":
        row.announce_at = None
    elif event.type == "schedule.upcoming" and data.due_at and data.nominal_at:
        schedule.plan.reminded = [*schedule.plan.reminded, Occurrence(data.due_at, data.nominal_at)][-MOST_REMINDED:]
