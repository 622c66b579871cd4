"""Notes what the topics say of the forgotten stretch, and keeps results back until their batches are there."""

from collections.abc import Sequence

import msgspec

from duely_batch.pipeline import results
from duely_bus import outbox
from duely_contracts.batches import CancelBatch, Records, Results, Upload
from duely_contracts.events import Event
from duely_contracts.topics import BATCH_RESULTS
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.recovery.findings import Finding
from duely_platform.recovery.hold import Recovery

sql = load_sql(__file__, "recall")

_POLL_SECONDS = 1.0
_RESULTS_AT_ONCE = 50

_encode = msgspec.json.encode
_decode_results = msgspec.json.Decoder(Results).decode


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


async def apply_or_keep(recovery: Recovery, tx: Transaction, messages: Sequence[Results]) -> Sequence[Results]:
    if recovery.caught_up:
        return await results.apply(tx, messages)
    await sql.keep_results(tx, messages=list(map(_encode, messages)))
    return []


async def send_kept_results(db: Database) -> float:
    """Through the topic again, so that one which cannot be applied is a dead letter like any other."""
    if not await sql.has_results(db):
        return _POLL_SECONDS
    async with db.transaction() as tx:
        kept = await sql.take_results(tx, limit=_RESULTS_AT_ONCE)
        await outbox.send(tx, BATCH_RESULTS, map(_decode_results, kept))
    return 0 if kept else _POLL_SECONDS
