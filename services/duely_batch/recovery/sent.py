"""Makes a batch's tasks agree with what the runner was sent."""

from collections.abc import Awaitable, Callable
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.screening import reopened
from duely_batch.storage import chunks, moves
from duely_batch.storage.chunks import StoredChunk, StoredTasks
from duely_batch.storage.tasks import State, Task
from duely_contracts.batches import Records
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "sent")


class Stretch(Struct):
    """A recalled message, and the records that it spans. They are all in one chunk."""

    id: int
    first_index: int
    last_index: int


messages = sql.rows("messages", Stretch)
_begin_redrive = sql.one_row("begin_redrive", StoredBatch)
_next_pending = sql.row_or_none("next_pending", StoredChunk)


async def read(db: Database, stretch: Stretch) -> Records:
    return msgspec.json.decode(await sql.message(db, id=stretch.id), type=Records)


async def mark(tx: Transaction, message: Records) -> None:
    """Its records wait for their results, and hold their keys beside whichever record has them."""
    [batch] = await batches.lock(tx, ids=[message.batch_id])
    calls = {index: call.index for call in message.calls for index in call.indexes()}
    rows = await chunks.containing(tx, batch_id=batch.id, indexes=list(calls))
    changed, marked = [], set()
    for chunk in rows:
        tasks = chunks.tasks_of(chunk)
        for at, task in enumerate(tasks):
            if (index := chunk.first_index + at) in calls and _has_forgotten(chunk, task, message.redrive):
                others = task.others if task.redrive == message.redrive else _as_failed(task)
                tasks[at] = Task(calls[index], message.redrive, state=State.WAITING, others=others)
                marked.add(index)
        changed.append((chunk, tasks))
    if message.redrive > batch.redrive:
        batch = await _begin_redrive(tx, id=batch.id, redrive=message.redrive)
    if marked:
        await reopened.note(tx, batch, rows, marked)
        await moves.store(tx, batch, changed)


def _has_forgotten(chunk: StoredTasks, task: Task, redrive: int) -> bool:
    if task.redrive != redrive:
        return task.redrive < redrive and all(run.redrive < redrive for run in task.others)
    return task.sequence < 0 or is_unsent(chunk, task)


def is_unsent(chunk: StoredTasks, task: Task) -> bool:
    return task.state is State.PENDING and not chunk.sent and task.call > chunk.sent_until


def _as_failed(task: Task) -> tuple[Task, ...]:
    """The runs of a record that was redriven. Its last had failed, though that result may be yet to come."""
    if task.sequence < 0:
        return task.others
    return (*task.others, Task(task.call, task.redrive, task.sequence, State.FAILED, task.unsent))


async def fail_unsent(db: Database, batch_id: UUID, why: int) -> None:
    async def fail(tx: Transaction, batch: StoredBatch, chunk: StoredChunk) -> None:
        tasks = chunks.tasks_of(chunk)
        if unsent := [task for task in tasks if is_unsent(chunk, task)]:
            for task in unsent:
                task.fail_unsent(why)
            await moves.store(tx, batch, [(chunk, tasks)])

    await each_unsettled(db, batch_id, fail)


async def each_unsettled(
    db: Database, batch_id: UUID, visit: Callable[[Transaction, StoredBatch, StoredChunk], Awaitable[None]]
) -> None:
    after = 0
    while True:
        async with db.transaction() as tx:
            [batch] = await batches.lock(tx, ids=[batch_id])
            if (chunk := await _next_pending(tx, batch_id=batch_id, after=after)) is None:
                return
            await visit(tx, batch, chunk)
        after = chunk.first_index
