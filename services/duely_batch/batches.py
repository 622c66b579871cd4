"""A batch's row: its counts, and the events that announce it."""

from uuid import UUID

from duely_bus import outbox
from duely_chassis.database import Row, Transaction
from duely_chassis.sql import load_sql
from duely_messages.events import EventData, new_event
from duely_messages.topics import EVENTS

sql = load_sql(__file__, "batches")


def counts(batch: Row) -> dict[str, int]:
    return {name: batch[name] for name in ("total", "pending", "succeeded", "failed", "needs_review")}


async def announce(tx: Transaction, batch_id: UUID, type: str) -> None:
    """Send an event that shows the batch as this transaction has left it."""
    batch = await sql.next_event(tx, id=batch_id)
    data = EventData(
        sequence=batch["sequence"],
        job_id=batch["job_id"],
        job=batch["job"],
        batch_id=batch_id,
        error=batch["error"],
        counts=counts(batch),
        revision=batch["revision"] or None,
    )
    await outbox.send(tx, EVENTS, [new_event(type, batch_id, batch["partner_id"], batch["now"], data)])
