"""Hands a batch's pending records to the runner, a bounded number at a time."""

from collections import defaultdict

from msgspec import Raw

from duely_batch.batches.store import StoredBatch
from duely_batch.storage import chunks
from duely_batch.storage.chunks import StoredChunk
from duely_batch.storage.tasks import State, Task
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
    tasks = chunks.tasks_of(chunk)
    return message_of(batch, chunk, [(at, task) for at, task in enumerate(tasks) if task.state is _PENDING])


def message_of(batch: StoredBatch, chunk: StoredChunk, tasks: list[tuple[int, Task]]) -> Records:
    """`tasks` are of one redrive, each with its place in the chunk."""
    records = chunks.unpack_records(chunk.records)
    if batch.records_per_call == 1:
        names = chunks.details_of(chunk.details).external_ids
        calls = [Call(task.call, Raw(records[at]), None, names[at] if names else None) for at, task in tasks]
    else:
        members: defaultdict[int, list[int]] = defaultdict(list)
        for at, task in tasks:
            members[task.call].append(at)
        calls = [_listed(index, own, records, chunk.first_index) for index, own in sorted(members.items())]
    # A dropped file that is found again has the same batch id, and so the same run ids.
    came = min(batch.created_at, batch.dropped_at or batch.created_at)
    return Records(batch.id, batch.partner_id, batch.job_id, tasks[0][1].redrive, calls, batch.own_labels(), came)


def _listed(index: int, places: list[int], records: list[bytes], first_index: int) -> Call:
    is_unbroken = first_index + places[-1] == index + len(places) - 1
    members = None if is_unbroken else [first_index + at for at in places]
    return Call(index, Raw(b"[%b]" % b",".join([records[at] for at in places])), len(places), None, members)
