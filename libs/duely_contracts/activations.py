"""From the scheduler to the runner."""

from datetime import UTC, date, datetime
from typing import Literal
from uuid import UUID

from msgspec import UNSET, Raw, Struct, UnsetType

from duely_contracts.ids import derive_id

Overlap = Literal["allow", "skip", "queue"]


class Activation(Struct, tag="run", gc=False):
    """One occurrence to run. Its `run.scheduled` event, sequence 1, has been sent already."""

    run_id: UUID
    partner_id: UUID
    job_id: UUID
    schedule_id: UUID
    external_id: str | None
    nominal_at: datetime
    due_at: datetime
    payload: Raw
    overlap: Overlap = "allow"
    # An opaque name, unique within the schedule. The runner keeps one run for each. A trigger has none.
    cycle: str | None = None
    timezone: str | None = None
    local_date: date | None = None
    previous_nominal_at: datetime | None = None
    labels: dict[str, str] | None = None
    backfill: bool | UnsetType = UNSET


class CancelSchedule(Struct, tag="cancel"):
    """Cancel the runs of this schedule that are still waiting."""

    partner_id: UUID
    schedule_id: UUID


class ReviewSchedule(Struct, tag="review"):
    """It was paused or retimed in the hold after a restore, so the runs that it had sent may not be wanted."""

    partner_id: UUID
    schedule_id: UUID
    at: datetime
    spared: list[UUID] = []  # the runs that the change itself has made due


ToRunner = Activation | CancelSchedule | ReviewSchedule


def occurrence_run_id(schedule_id: UUID, nominal_at: datetime) -> UUID:
    """Derived, so that an occurrence which is sent twice is still one run."""
    return derive_id(schedule_id, nominal_at.astimezone(UTC).isoformat())
