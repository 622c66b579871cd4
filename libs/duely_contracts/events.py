"""What happened to a run, a schedule, a batch or a job, as a CloudEvent."""

from datetime import datetime
from typing import Literal, get_args
from uuid import UUID

from msgspec import Struct, field

from duely.results import RunState
from duely_contracts.ids import derive_id
from duely_platform.recovery.findings import LOWEST_FLOOR

TYPES = (
    *(f"run.{what}" for what in (*get_args(RunState), "declined")),
    *(
        f"schedule.{what}"
        for what in ("upcoming", "missed", "paused", "resumed", "done", "deleted", "overdue", "recovered")
    ),
    *(f"batch.{what}" for what in ("held", "started", "done", "failed", "cancelled", "expired")),
    *(f"job.{what}" for what in ("down", "up", "paused", "resumed")),
)


class EventData(Struct, omit_defaults=True, gc=False):
    """`sequence` counts the subject's events, from 1. Fields that do not apply are left out."""

    sequence: int
    job_id: UUID | None = None
    job: str | None = None
    run_id: UUID | None = None
    schedule_id: UUID | None = None
    batch_id: UUID | None = None
    external_id: str | None = None
    nominal_at: datetime | None = None
    due_at: datetime | None = None
    until: datetime | None = None
    attempt: int | None = None
    try_number: int | None = field(default=None, name="try")
    error: str | None = None
    counts: dict[str, int] | None = None
    revision: int | None = None
    name: str | None = None  # of a batch's file
    labels: dict[str, str] | None = None


class Event(Struct, kw_only=True, gc=False):
    specversion: Literal["1.0"] = "1.0"
    id: UUID
    source: str
    type: str
    subject: UUID
    time: datetime
    datacontenttype: str = "application/json"
    # CloudEvents allows no underscore in an attribute's name.
    partnerid: UUID
    data: EventData


def name_of(sequence: int, time: datetime) -> str:
    """After a restore, sequences go on from a floor. A forgotten event may share such a sequence, but not its time."""
    return str(sequence) if sequence < LOWEST_FLOOR else f"{sequence} {time.timestamp()}"


def new_event(type: str, subject: UUID, partner_id: UUID, time: datetime, data: EventData) -> Event:
    """The id is derived, so an event that is sent twice is recognised as one."""
    id_ = derive_id(subject, name_of(data.sequence, time))
    return Event(id=id_, source="/duely", type=type, subject=subject, time=time, partnerid=partner_id, data=data)
