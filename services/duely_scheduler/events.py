"""The events whose subject is a schedule."""

from datetime import datetime

from duely_chassis.database import Row
from duely_messages.events import Event, EventData, new_event


def schedule_event(what: str, schedule: Row, now: datetime, error: str | None = None) -> Event:
    """The schedule's next event. The caller holds the row's lock, and adds one to its `sequence`."""
    data = EventData(
        sequence=schedule["sequence"] + 1,
        job_id=schedule["job_id"],
        job=schedule["job"],
        schedule_id=schedule["id"],
        external_id=schedule["external_id"],
        error=error,
    )
    return new_event(f"schedule.{what}", schedule["id"], schedule["partner_id"], now, data)
