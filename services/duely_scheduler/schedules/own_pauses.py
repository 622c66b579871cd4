"""Tells of the pauses that Duely makes itself."""

from collections.abc import Sequence
from datetime import datetime

from duely_bus import outbox
from duely_contracts.topics import EVENTS
from duely_platform.audit.changes import change
from duely_platform.audit.entries import record_own
from duely_platform.db.database import Transaction
from duely_scheduler.schedules.row import Subject


async def announce(tx: Transaction, paused: Sequence[tuple[Subject, datetime, str]]) -> None:
    """Each with its time and its cause. A resume clears a schedule's `error`, so the audit log keeps it."""
    await outbox.send(tx, EVENTS, [one.event("paused", at, error=error) for one, at, error in paused])
    await record_own(
        tx,
        [(one.partner_id, change("schedule.auto_pause", one.id, None, {"error": error})) for one, _, error in paused],
    )
