"""Notes what the topics say of the forgotten stretch."""

from collections.abc import Sequence

import msgspec

from duely_contracts.batches import CancelBatch, Records, Upload
from duely_contracts.events import Event
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_platform.recovery.findings import Finding

sql = load_sql(__file__, "recall")

_encode = msgspec.json.encode


async def note_batches(tx: Transaction, _: Finding, messages: Sequence[Upload | Records | CancelBatch]) -> None:
    await sql.note_batches(
        tx,
        ids=[one.batch_id for one in messages],
        partner_ids=[one.partner_id for one in messages],
        cancelled=[one.redrive if isinstance(one, CancelBatch) else None for one in messages],
    )
    for one in messages:
        if isinstance(one, Records) and one.calls:
            first, last = min(call.index for call in one.calls), max(call.indexes()[-1] for call in one.calls)
            await sql.note_records(tx, batch_id=one.batch_id, first_index=first, last_index=last, message=_encode(one))


async def note_events(tx: Transaction, _: Finding, events: Sequence[Event]) -> None:
    for one in events:
        # A dropped file that was refused has an event, and no batch.
        if one.type.startswith("batch.") and one.data.batch_id:
            sequence = one.data.sequence
            await sql.note_event(tx, id=one.subject, partner_id=one.partnerid, sequence=sequence, event=_encode(one))


async def forget(tx: Transaction, _: Sequence[Finding]) -> None:
    await sql.forget(tx)
