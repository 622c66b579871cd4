"""Skipping, moving or changing one cycle."""

from itertools import islice, takewhile

from duely_platform.db.database import Transaction
from duely_platform.http.problems import Problem, invalid
from duely_platform.json_text import as_text
from duely_scheduler.cycles import history, placing, store, upcoming
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.models import NewOverride, Upcoming
from duely_scheduler.cycles.plan import Cycle
from duely_scheduler.cycles.times import just_before, read_time, written

MOST = 1000


async def shown(tx: Transaction, schedule: LockedSchedule, named: str) -> Upcoming:
    return (await upcoming.shown(tx, schedule, [await _still_to_come(tx, schedule, named)]))[0]


async def put(tx: Transaction, schedule: LockedSchedule, named: str, new: NewOverride) -> Upcoming:
    cycle = await _still_to_come(tx, schedule, named)
    if not cycle.overridden and sum(row.overridden for row in schedule.agenda.rows.values()) >= MOST:
        raise Problem(409, f"a schedule may have {MOST:,} overrides waiting")
    due_at = None if new.due_at is None else read_time(new.due_at, schedule.timing.zone, "due_at")
    if due_at and due_at < schedule.now:
        raise invalid("due_at", "is already past")
    _undo(schedule, cycle)
    payload = as_text(new.payload) if "payload" in new.model_fields_set else None
    cycle.skip, cycle.own_bytes = new.skip, len(payload.encode()) if payload else 0
    cycle.due_at, cycle.moved = due_at or cycle.due_at, due_at is not None
    await _store(tx, schedule, cycle, payload)
    return (await upcoming.shown(tx, schedule, [cycle]))[0]


async def remove(tx: Transaction, schedule: LockedSchedule, named: str) -> None:
    cycle = await _still_to_come(tx, schedule, named)
    if not cycle.overridden:
        raise Problem(404, f"nominal_at: the occurrence at {named} has no override")
    _undo(schedule, cycle)
    await _store(tx, schedule, cycle, None)


def _undo(schedule: LockedSchedule, cycle: Cycle) -> None:
    """If it had been put off and its own time has gone by, it is due now."""
    if cycle.moved:
        cycle.due_at = schedule.now
    cycle.moved, cycle.skip, cycle.own_bytes = False, False, 0
    schedule.agenda.rows[cycle.name] = cycle
    placing.move(schedule.agenda, cycle, schedule.now)


async def _store(tx: Transaction, schedule: LockedSchedule, cycle: Cycle, payload: str | None) -> None:
    await store.save_cycles(tx, [schedule])
    await store.sql.set_own_payload(tx, id=schedule.row.id, name=cycle.name, payload=payload)
    schedule.own_payloads[cycle.name] = payload


async def _still_to_come(tx: Transaction, schedule: LockedSchedule, named: str) -> Cycle:
    """By its nominal time, or else by its due time."""
    agenda, at = schedule.agenda, read_time(named, schedule.timing.zone, "nominal_at")
    ruled = [cycle for generator in agenda.generators if (cycle := generator.at(at))]
    ruled = [one for one in ruled if (own := agenda.generator_of(one.name)) and own.at(at)]
    found = [row for row in agenda.pending() if row.nominal_at == at]
    found += [one for one in ruled if one.name not in agenda.rows and agenda.is_beyond_mark(one.name)]
    is_past = not found and await history.sql.has(tx, id=schedule.row.id, nominal_at=at)
    if not (found or is_past):
        found = list(islice(takewhile(lambda one: one.due_at == at, agenda.upcoming(just_before(at))), 5))
        if len(found) > 1:
            times = ", ".join(written(one.nominal_at) for one in found)
            raise Problem(409, f"nominal_at: several occurrences are due at {named}; name one of {times}")
    if found and schedule.row.state != "done":
        return found[0]
    if found or is_past or ruled:
        raise Problem(409, f"nominal_at: the occurrence at {named} has already fired, or gone by")
    raise Problem(404, f"nominal_at: the schedule has no occurrence at {named}; /upcoming lists them")
