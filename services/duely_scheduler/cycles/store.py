"""Loads schedules with their cycles, and stores all that became of them in a few statements."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

from msgspec import Raw, Struct, structs
from prometheus_client import Counter

from duely_bus import outbox
from duely_contracts import event_packs, run_traces
from duely_contracts.activations import Activation
from duely_contracts.events import Event, EventData, new_event
from duely_contracts.topics import ACTIVATIONS, EVENTS
from duely_platform.db.database import Transaction
from duely_platform.db.dry_run import current_dry_run
from duely_platform.db.sql import columns, load_sql
from duely_platform.telemetry import tracing
from duely_scheduler.cycles import history
from duely_scheduler.cycles.agenda import MOST_ROWS
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.plan import Cycle, write_plan
from duely_scheduler.outcomes import deadlines, streaks
from duely_scheduler.recovery import journal, redone
from duely_scheduler.schedules import search
from duely_scheduler.schedules.row import StoredSchedule

sql = load_sql(__file__, "store")

SIGNAL = "ticker"
PASS_STEPS = 1000
PASS_BYTES = 4 * 1024 * 1024

DISPATCHED = Counter("duely_occurrences_dispatched", "Occurrences that this process handed to the runner.")

_ADVANCED = (
    "state", "paused_until", "error", "has_rows", "wake_at", "next_at", "next_nominal_at", "last_at", "announce_at",
    "last_run_due_at", "last_run_nominal_at",
)  # fmt: skip


class _StoredCycle(Cycle, gc=False):
    schedule_id: UUID = UUID(int=0)


class _OwnPayload(Struct):
    schedule_id: UUID
    name: str
    payload: str


lock = sql.rows("lock", StoredSchedule)
_cycles = sql.rows("cycles", _StoredCycle)
_own_payloads = sql.rows("own_payloads", _OwnPayload)


async def cycles_of(tx: Transaction, rows: Sequence[StoredSchedule]) -> defaultdict[UUID, list[Cycle]]:
    found: defaultdict[UUID, list[Cycle]] = defaultdict(list)
    if ids := [row.id for row in rows if row.has_rows]:
        for stored in await _cycles(tx, ids=ids, limit=MOST_ROWS):
            found[stored.schedule_id].append(Cycle(*structs.astuple(stored)[:-1]))
    return found


async def own_payloads(
    tx: Transaction, cycles: Sequence[tuple[UUID, str | None]]
) -> dict[tuple[UUID, str | None], str]:
    """By schedule and name. They are read only when needed, since a schedule may have a thousand large ones."""
    if not cycles:
        return {}
    ids, names = zip(*cycles, strict=True)
    return {(row.schedule_id, row.name): row.payload for row in await _own_payloads(tx, ids=ids, names=names)}


def steps_for(row: StoredSchedule, schedules: int) -> int:
    """One schedule's part of a pass that it shares with others. The plan holds the payloads that have a date."""
    return max(min(PASS_STEPS, PASS_BYTES // row.size) // schedules, 1)


async def insert(tx: Transaction, schedules: Sequence[LockedSchedule]) -> set[UUID]:
    """Returns the ids of those that were stored. The others have an `external_id` that is taken."""
    made = await put_new(tx, schedules)
    await journal.send_saved(tx, made)
    tx.wake(SIGNAL)
    return {one.row.id for one in made}


async def put_new(tx: Transaction, schedules: Sequence[LockedSchedule]) -> list[LockedSchedule]:
    if not schedules:
        return []
    stored = set(await sql.insert_unless_known(tx, **_columns(schedules, StoredSchedule.__struct_fields__)))
    made = [one for one in schedules if one.row.id in stored]
    await save_cycles(tx, made)
    await search.add(tx, [one.row for one in made])
    return made


async def save(tx: Transaction, schedules: Sequence[LockedSchedule]) -> int:
    """Returns the number of runs that were sent."""
    if not schedules:
        return 0
    # First, since it may change a run's nominal time.
    runs = await history.record_runs(tx, schedules)
    for run, schedule in runs:
        schedule.row.note_run(run.due_at, run.nominal_at)
    await lift_sequences(tx, schedules)
    changed = journal.stamp_changed(schedules)
    await streaks.follow(tx, schedules)
    await update(tx, schedules)
    with_own = [fired.run for one in schedules for fired in one.fired if fired.own_bytes]
    payloads = await own_payloads(tx, [(run.schedule_id, run.cycle) for run in with_own])
    for run in with_own:
        run.payload = Raw(payloads[run.schedule_id, run.cycle])
    await save_cycles(tx, schedules)
    await history.record_skips(tx, schedules)
    await deadlines.set_for(tx, schedules)
    backfilled = {fired.run.run_id for one in schedules for fired in one.fired if fired.origin == "backfill"}
    await _send(
        tx, [one for one in runs if one[0].run_id not in backfilled], [e for one in schedules for e in one.events]
    )
    # A backfill can take seconds to send, and orders that fall due meanwhile do not wait for it.
    await _send(tx, [one for one in runs if one[0].run_id in backfilled] if backfilled else [], [], yields=True)
    await redone.send_reviews(tx, schedules)
    await journal.send_saved(tx, changed)
    if tracing.is_on():
        for run, schedule in runs:
            run_traces.begin("dispatch", run.run_id, run.partner_id, schedule.now)
    if not current_dry_run.get():
        DISPATCHED.inc(len(runs))
    return len(runs)


async def lift_sequences(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    """After a restore, new events must come after the forgotten ones, and have other ids."""
    telling = [one for one in schedules if one.events]
    floor = await sql.sequence_floor(tx) if telling else 0
    for one in telling:
        if (rise := floor - one.events[0].data.sequence) > 0:
            one.row.sequence += rise
            for event in one.events:
                event.data.sequence += rise
            one.events = [new_event(e.type, e.subject, e.partnerid, e.time, e.data) for e in one.events]


async def update(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    """Schedules that fall due together mostly share their times, which are costly to send, so each set goes once."""
    own, advanced = _columns(schedules, ("id", "plan", "runs", "sequence")), attrgetter(*_ADVANCED)
    distinct: dict[tuple[Any, ...], int] = {}
    positions = [distinct.setdefault(advanced(one.row), len(distinct) + 1) for one in schedules]
    await sql.update(tx, **own, positions=positions, **columns(_ADVANCED, distinct))


async def _send(
    tx: Transaction, runs: Sequence[tuple[Activation, LockedSchedule]], events: list[Event], yields: bool = False
) -> None:
    scheduled = [(("run.scheduled", run.partner_id, one.now), _scheduled(run, one)) for run, one in runs]
    await outbox.send_encoded(tx, EVENTS.name, event_packs.packed(scheduled), yields)
    await outbox.send(tx, EVENTS, events, yields)
    await outbox.send(tx, ACTIVATIONS, [run for run, _ in runs], yields)


async def save_cycles(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    gone, changed = [], []
    for one in schedules:
        if one.stored_cycles or one.agenda.rows:
            now = {name: structs.astuple(cycle) for name, cycle in one.agenda.rows.items()}
            gone += [(one.row.id, name) for name in one.stored_cycles if name not in now]
            changed += [(*values, one.row.id) for name, values in now.items() if one.stored_cycles.get(name) != values]
            one.stored_cycles = now
    if gone:
        ids, names = zip(*gone, strict=True)
        await sql.delete_cycles(tx, ids=ids, names=names)
    if changed:
        await sql.put_cycles(tx, **dict(zip(_StoredCycle.__struct_fields__, zip(*changed, strict=True), strict=True)))


async def now(tx: Transaction) -> datetime:
    at: datetime = await sql.now(tx)
    return at


def _columns(schedules: Sequence[LockedSchedule], names: Sequence[str]) -> dict[str, Sequence[Any]]:
    for one in schedules:
        one.row.plan, one.row.has_rows = write_plan(one.plan), bool(one.agenda.rows or one.agenda.horizon)
    return columns(names, map(attrgetter(*names), [one.row for one in schedules]))


def _scheduled(run: Activation, schedule: LockedSchedule) -> EventData:
    return EventData(
        sequence=1,
        job_id=run.job_id,
        job=schedule.row.job if schedule.row.job_id == run.job_id else None,
        run_id=run.run_id,
        schedule_id=run.schedule_id,
        external_id=run.external_id,
        nominal_at=run.nominal_at,
        due_at=run.due_at,
        labels=run.labels,
    )
