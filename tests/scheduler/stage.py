"""Drives a scheduler's database with time as an argument."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from uuid import uuid4

from duely_contracts.job_directory import KnownJob
from duely_contracts.topics import ACTIVATIONS
from duely_scheduler.cycles import backfill, overrides, store, upcoming
from duely_scheduler.cycles import changing as change
from duely_scheduler.cycles.models import Backfill, NewOverride
from duely_scheduler.cycles.times import naming_the_field
from duely_scheduler.dispatch.passes import dispatch
from duely_scheduler.outcomes import last_runs
from duely_scheduler.schedules import creation, edits, pauses, showing, warnings
from duely_scheduler.schedules import store as schedules
from duely_scheduler.schedules.models import NewSchedule, ScheduleChanges
from duely_scheduler.schedules.row import StoredSchedule
from tests.support.messages import in_outbox

PARTNER = uuid4()
JOB = KnownJob(uuid4(), "checkout", 1)
NINE = datetime(2090, 1, 31, 9, tzinfo=UTC)  # a Tuesday
DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
SECOND = timedelta(seconds=1)
DAILY = {"cron": "0 9 * * *"}
# The timing of a schedule that a running Duely will not fire by itself.
FAR_OFF = {"recurrence": DAILY, "start_at": "2090-01-01"}


async def make(db, recurrence, start_at="2090-01-31T09:00", partner=PARTNER, on_missed="all", now=None, **fields):
    """`on_missed=None` leaves it to the default."""
    policy = {"on_missed": on_missed} if on_missed else {}
    new = NewSchedule(job="checkout", recurrence=recurrence, start_at=start_at, **policy, **fields)
    async with db.transaction() as tx:
        with naming_the_field():
            schedule, found = creation.draft(new, partner, JOB, now or await store.now(tx))
        await store.insert(tx, [schedule])
    return showing.saved(schedule, found)


async def copy(db, times, id=None):
    """More of each schedule, or of one. Their ids ascend, which is quicker to store."""
    columns = ", ".join(name for name in StoredSchedule.__struct_fields__ if name != "id")
    statement = f"""
        INSERT INTO schedules (id, {columns})
        SELECT (left(id::text, 24) || lpad(to_hex(n), 12, '0'))::uuid, {columns}
        FROM schedules, generate_series(1, $1) AS n WHERE $2::uuid IS NULL OR id = $2"""
    async with db.transaction() as tx:
        await tx.connection.execute("SET LOCAL statement_timeout = 0")
        await tx.connection.execute(statement, times, id, timeout=250)


async def read(db, schedule, now=None):
    row = await schedules.existing(db, PARTNER, schedule.id)
    row.now = now or row.now
    return showing.shown(row, (await last_runs.of(db, [row])).get(row.id))


async def sent(db, topic):
    return await in_outbox(db, topic)


async def ran(db):
    return [(run.nominal_at, run.due_at) for run in await sent(db, ACTIVATIONS)]


async def skips(db):
    return [tuple(row) for row in await db.call("fetch", "SELECT nominal_at, reason, until FROM skips ORDER BY 1")]


async def drain(db, now):
    """Passes until nothing is due. Returns them."""
    passes = []
    while (done := await dispatch(db, now)).advanced:
        passes.append(done)
    return passes


async def up_since(db, now):
    """As if dispatch had been running until this time."""
    await db.call("execute", "UPDATE dispatch_clock SET last_at = $1", now)


@asynccontextmanager
async def changing(db, schedule, now):
    async with db.transaction() as tx, change.changing(tx, PARTNER, schedule.id, now) as locked:
        yield tx, locked


def as_given(fields):
    changes = ScheduleChanges(**fields)
    return {name: getattr(changes, name) for name in fields}


async def edit(db, schedule, now, **fields):
    """What a PATCH does and returns."""
    async with changing(db, schedule, now) as (tx, locked):
        found = edits.edit(locked, as_given(fields), None)
        warnings.refuse_unless_accepted(found, fields.get("accept", ()))
        await schedules.save_change(tx, locked.row)
    return showing.saved(locked, found)


async def preview(db, schedule, now, count=10, **fields):
    """The items and warnings of a PATCH's preview. With no fields, it is what is to come."""
    async with db.snapshot() as tx:
        (locked,), downtimes = await change.load(tx, [await schedules.existing(tx, PARTNER, schedule.id)], now)
        with naming_the_field():
            change.catch_up(locked, downtimes)
            found = edits.edit(locked, as_given(fields), None)
        return await upcoming.shown(tx, locked, list(islice(locked.to_run(), count))), found


async def pause(db, schedule, now, until=None, since=None):
    async with changing(db, schedule, now) as (tx, locked):
        pauses.pause(locked, since and since.isoformat(), until and until.isoformat())
        await schedules.save_change(tx, locked.row)


async def resume(db, schedule, now):
    async with changing(db, schedule, now) as (tx, locked):
        pauses.resume(locked)
        await schedules.save_change(tx, locked.row)


async def override(db, schedule, now, nominal, **fields):
    """With no fields, it is deleted."""
    async with changing(db, schedule, now) as (tx, locked):
        if fields:
            return await overrides.put(tx, locked, nominal.isoformat(), NewOverride(**fields))
        return await overrides.remove(tx, locked, nominal.isoformat())


async def fill(db, schedule, now, since, until, dry_run=False):
    request = Backfill(**{"from": since.isoformat()}, until=until.isoformat(), dry_run=dry_run)
    async with changing(db, schedule, now) as (tx, locked):
        return [one.nominal_at for one in await backfill.backfill(tx, locked, request)]


def day(n):
    return NINE + n * DAY


def closed(roll, *days):
    return {"dates": [day(n).date().isoformat() for n in days], "roll": roll}


def codes(reply):
    return [warning.code for warning in reply.warnings]
