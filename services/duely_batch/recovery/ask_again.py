"""Sends once more each call that has no outcome, when it or its result may have been lost on the way.

The runner answers a repeat with its result, and takes a call that it does not know.
"""

from collections import defaultdict
from datetime import datetime

from duely_batch.batches.store import StoredBatch
from duely_batch.pipeline import sending
from duely_batch.recovery import sent
from duely_batch.storage import chunks
from duely_batch.storage.chunks import StoredChunk
from duely_batch.storage.tasks import State, Task
from duely_bus import outbox
from duely_contracts.batches import CancelBatch, Records
from duely_contracts.job_directory import JobDirectory
from duely_contracts.topics import BATCH_RECORDS
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "ask_again")

# After a finding with one of these causes, the topics lack some of what was sent.
_GAPS = {"empty_kafka", "other_kafka", "dropped_messages"}
_POLL_SECONDS = 10.0
_UNSETTLED = (State.PENDING, State.WAITING, State.NEEDS_REVIEW)


async def after_runners_findings(db: Database, jobs: JobDirectory, has_topics: bool) -> float:
    """The loop for a runner that has lost calls which it cannot read again. Their batches would never end."""
    for finding in await jobs.findings() if await sql.any_unsettled(db) else ():
        has_lost = finding.service == "runner" and (finding.cause in _GAPS or not has_topics)
        if has_lost and finding.caught_up and not await sql.is_answered(db, id=finding.id):
            await for_all(db, finding.until)
            await sql.note_answered(db, id=finding.id)
    return _POLL_SECONDS


async def for_all(db: Database, until: datetime) -> None:
    for batch_id in await sql.unsettled(db, until=until):
        await sent.each_unsettled(db, batch_id, _ask)


async def _ask(tx: Transaction, batch: StoredBatch, chunk: StoredChunk) -> None:
    by_redrive: defaultdict[int, list[tuple[int, Task]]] = defaultdict(list)
    for at, task in enumerate(chunks.tasks_of(chunk)):
        if task.state in _UNSETTLED and not sent.is_unsent(chunk, task):
            by_redrive[task.redrive].append((at, task))
    messages: list[Records | CancelBatch] = [sending.message_of(batch, chunk, own) for own in by_redrive.values()]
    # A runner that has forgotten the calls has forgotten their stop too.
    if batch.stop and messages:
        messages.append(CancelBatch(batch.id, batch.partner_id, batch.redrive))
    await outbox.send(tx, BATCH_RECORDS, messages)
