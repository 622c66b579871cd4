"""Hands a batch's pending records to the runner, a bounded number at a time."""

from collections import defaultdict

from msgspec import Raw

from duely_batch.batches.store import StoredBatch
from duely_batch.storage import chunks
from duely_batch.storage.chunks import StoredChunk
from duely_batch.storage.tasks import State
from duely_bus import outbox
from duely_contracts.batches import Call, Records
from duely_contracts.topics import BATCH_RECORDS
from duely_platform.db.database import Transaction

# How many chunks' worth of one batch's records may be at the runner with no result yet.
WINDOW = 16
_PENDING = State.PENDING  # looking it up costs more than the rest of a record's turn


async def send_more(tx: Transaction, batch: StoredBatch) -> None:
    if batch.max_failed is None:
        messages = [_message(batch, chunk) for chunk in await chunks.fill_window(tx, batch_id=batch.id, window=WINDOW)]
    else:
        messages = await _cautiously(tx, batch, batch.max_failed)
    await outbox.send(tx, BATCH_RECORDS, messages)


async def _cautiously(tx: Transaction, batch: StoredBatch, max_failed: int) -> list[Records]:
    """No more than could fail before the batch must stop, and a lead that grows with its successes.

    A record that waits counts as a success until it fails, or each few records would take days.
    """
    flying = await chunks.in_flight(tx, batch_id=batch.id)
    lead = min((batch.succeeded + batch.waiting + batch.reversed) // 10, batch.concurrency * batch.records_per_call)
    room = max_failed + 1 - batch.redrivable + lead - flying.records
    messages: list[Records] = []
    while room > 0 and len(messages) + flying.chunks < WINDOW:
        if (chunk := await chunks.first_unsent(tx, batch_id=batch.id)) is None:
            break
        message = _message(batch, chunk)
        calls, message.calls = message.calls, []
        for call in calls:
            if call.index > chunk.sent_until and room > 0:
                message.calls.append(call)
            room -= call.count or 1
        until = message.calls[-1].index if message.calls else chunk.sent_until
        if message.calls:
            whole = until == calls[-1].index
            await chunks.sql.mark_sent(tx, batch_id=batch.id, first_index=chunk.first_index, whole=whole, until=until)
            messages.append(message)
        if not message.calls or not whole:
            break
    return messages


def _message(batch: StoredBatch, chunk: StoredChunk) -> Records:
    tasks, records = chunks.tasks_of(chunk), chunks.unpack_records(chunk.records)
    pending = [(at, task) for at, task in enumerate(tasks) if task.state is _PENDING]
    if batch.records_per_call == 1:
        names = chunks.details_of(chunk.details).external_ids
        calls = [Call(task.call, Raw(records[at]), None, names[at] if names else None) for at, task in pending]
    else:
        members: defaultdict[int, list[bytes]] = defaultdict(list)
        for at, task in pending:
            members[task.call].append(records[at])
        calls = [Call(index, Raw(b"[%b]" % b",".join(own)), len(own)) for index, own in sorted(members.items())]
    redrive = pending[0][1].redrive
    return Records(batch.id, batch.partner_id, batch.job_id, redrive, calls, batch.own_labels(), batch.created_at)
