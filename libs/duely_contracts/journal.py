"""From the scheduler to itself: what it needs after a restore to get its schedules back. Nothing else reads it."""

from uuid import UUID

from msgspec import Raw, Struct


class Journal(Struct):
    """In the order in which they happened. `duely_scheduler/recovery/journal.py` has the entries' types."""

    partner_id: UUID
    entries: list[Raw]
