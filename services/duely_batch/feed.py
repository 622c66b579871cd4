"""Moves a batch on when its counts have changed: more records to the runner, or, with none pending, to gather."""

from itertools import groupby

from msgspec import Raw

from duely_batch import batches, chunks
from duely_batch.chunks import State
from duely_bus import outbox
from duely_chassis.database import Row, Transaction
from duely_messages.batches import Call, GatherBatch, Records
from duely_messages.topics import BATCH_GATHER, BATCH_RECORDS

# How many chunks' worth of one batch the runner may hold unanswered.
WINDOW = 16


async def advance(tx: Transaction, batch: Row) -> None:
    """`batch` is locked, so exactly one transaction sees the last pending record go."""
    if batch["pending"]:
        due = await chunks.sql.fill_window(tx, batch_id=batch["id"], window=WINDOW)
        await outbox.send(tx, BATCH_RECORDS, [_message(batch, chunk) for chunk in due])
    elif batch["state"] in ("processing", "done"):
        await batches.sql.begin_gathering(tx, id=batch["id"])
        await outbox.send(tx, BATCH_GATHER, [GatherBatch(batch["id"])])


def _message(batch: Row, chunk: Row) -> Records:
    everything = zip(chunks.unpack_tasks(chunk["tasks"]), chunks.unpack_records(chunk["records"]), strict=True)
    pending = [(task, record) for task, record in everything if task.state is State.PENDING]
    if batch["records_per_call"] == 1:
        calls = [Call(task.call, Raw(record)) for task, record in pending]
    else:
        calls = []
        for index, members in groupby(pending, lambda member: member[0].call):
            records = [record for _, record in members]
            calls.append(Call(index, Raw(b"[%b]" % b",".join(records)), len(records)))
    return Records(batch["id"], batch["partner_id"], batch["job_id"], pending[0][0].redrive, calls)
