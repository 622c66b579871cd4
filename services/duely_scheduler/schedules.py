"""Making, showing and deleting schedules."""

from uuid import UUID

from duely_bus import outbox
from duely_chassis.database import Row, Transaction
from duely_chassis.job_directory import KnownJob
from duely_chassis.json_text import as_text
from duely_chassis.problems import Problem, invalid, not_found
from duely_chassis.sql import load_sql
from duely_messages.activations import CancelSchedule
from duely_messages.topics import ACTIVATIONS, EVENTS
from duely_recurrence import RecurrenceError
from duely_scheduler import ticker
from duely_scheduler.events import schedule_event
from duely_scheduler.models import NewSchedule, Schedule
from duely_scheduler.timing import Timing, begin

sql = load_sql(__file__, "schedules")


async def create(tx: Transaction, partner_id: UUID, job: KnownJob, new: NewSchedule) -> Schedule:
    try:
        timing, first = begin(new, await sql.now(tx))
    except RecurrenceError as error:
        raise invalid(error.field, str(error)) from None
    row = await sql.insert_unless_known(
        tx,
        partner_id=partner_id,
        job_id=job.id,
        job=job.name,
        external_id=new.external_id,
        payload=as_text(new.payload),
        **timing._asdict(),
        **first._asdict(),
    )
    if row is None:
        raise Problem(409, f"external_id: there is already a schedule with {new.external_id!r}")
    tx.wake(ticker.SIGNAL)
    return shown(row)


async def delete(tx: Transaction, partner_id: UUID, id: UUID) -> None:
    # This waits for a pass that holds the row, so the cancellation follows that pass's activation.
    row = await sql.delete(tx, partner_id=partner_id, id=id)
    if row is None:
        raise not_found("schedule", id)
    await outbox.send(tx, EVENTS, [schedule_event("deleted", row, row["now"])])
    await outbox.send(tx, ACTIVATIONS, [CancelSchedule(partner_id, id)])


def shown(row: Row) -> Schedule:
    timing = Timing.stored(row)
    return Schedule.model_validate(
        {**row, "recurrence": {timing.kind: timing.rule}, "start_at": timing.start_as_text()}
    )
