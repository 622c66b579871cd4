"""Applies the runner's results to a batch's tasks and counts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from duely_batch.batches import store as batches
from duely_batch.batches.store import StoredBatch
from duely_batch.pipeline import feed
from duely_batch.screening import reopened
from duely_batch.storage import chunks, moves, responses
from duely_batch.storage.chunks import StoredTasks
from duely_batch.storage.tasks import State, Task
from duely_bus import inbox, outbox
from duely_contracts.batches import Result, Results, record_run_id
from duely_contracts.events import EventData, new_event
from duely_contracts.topics import EVENTS
from duely_platform.db.database import Transaction

# A call is known by its index and its redrive.
_CallKey = tuple[int, int]
_NAMES = {state: state.name.lower() for state in State}
# Looking a state up costs more than the rest of a record's turn.
_PENDING, _WAITING, _FAILED = State.PENDING, State.WAITING, State.FAILED


@dataclass
class _News:
    # The first result to reach each state, with a record's response.
    firsts: dict[str, tuple[Result, bytes]] = field(default_factory=dict)
    answers: dict[_CallKey, bytes] = field(default_factory=dict)  # the responses to store
    reopened: set[int] = field(default_factory=set)  # the records that had failed, and those that were reversed


async def apply(tx: Transaction, messages: Sequence[Results]) -> Sequence[Results]:
    """Apply each batch's results in order, and return those that did not fit."""
    by_batch: defaultdict[UUID, list[Result]] = defaultdict(list)
    for message in messages:
        by_batch[message.batch_id] += message.results
    room = inbox.MOST_ROWS
    left = []
    for batch in await batches.lock(tx, ids=list(by_batch)):
        results = by_batch[batch.id]
        if room <= 0:
            left.append(Results(batch.id, results))
            continue
        if rest := results[room:]:
            left.append(Results(batch.id, rest))
        room -= await _apply_to(tx, batch, results[:room])
    return left


async def _apply_to(tx: Transaction, batch: StoredBatch, results: list[Result]) -> int:
    """Returns about how many rows were written."""
    for result in results:
        if not 1 <= result.index <= batch.total:
            raise ValueError(f"batch {batch.id} has no record {result.index}")
    rows = await chunks.containing(tx, batch_id=batch.id, indexes=[result.index for result in results])
    tasks = {row.first_index: chunks.tasks_of(row) for row in rows}
    news = _settle(_members(tasks, results, batch.redrive > 0), results, listed=batch.records_per_call > 1)
    firsts, answers = news.firsts, news.answers
    if not firsts:
        is_stopping = batch.stop and batch.pending
        return feed.most_rows(await feed.advance(tx, batch)) if is_stopping else 0
    if batch.redrive:
        for row in rows:
            _weigh(row, tasks[row.first_index])
    if news.reopened:
        await reopened.note(tx, batch, rows, news.reopened)
    batch = await moves.store(tx, batch, [(row, tasks[row.first_index]) for row in rows])
    for state in firsts.keys() & {"failed", "needs_review"} - set(batch.told):
        await _tell(tx, batch, state, *firsts[state])
    if answers:
        calls, redrives = zip(*answers, strict=True)
        await chunks.sql.store_responses(
            tx, batch_id=batch.id, calls=calls, redrives=redrives, responses=list(answers.values())
        )
    batch = await feed.advance(tx, batch)
    return len(tasks) + len(answers) + len(news.reopened) + feed.most_rows(batch)


def _members(
    tasks: dict[int, list[Task]], results: list[Result], was_redriven: bool
) -> defaultdict[_CallKey, list[tuple[int, Task]]]:
    """The records of each call that has a result, in order, with their tasks of that call."""
    calls: defaultdict[_CallKey, list[tuple[int, Task]]] = defaultdict(list)
    wanted = {result.index for result in results}
    for first_index, in_chunk in tasks.items():
        runs: Iterable[tuple[int, Task]] = enumerate(in_chunk, first_index)
        if was_redriven:
            runs = [(index, run) for index, task in runs for run in (task, *task.others)]
        for index, task in runs:
            if task.call in wanted and task.sequence >= 0:
                calls[task.call, task.redrive].append((index, task))
    return calls


def _settle(calls: defaultdict[_CallKey, list[tuple[int, Task]]], results: list[Result], listed: bool) -> _News:
    """Apply each result that is newer than its tasks."""
    news = _News()
    for result in results:
        members = calls[result.index, result.redrive]
        if not members:
            continue  # it was redriven before tasks kept their other runs
        before, sequence = members[0][1].state, members[0][1].sequence
        if before is not _PENDING and result.sequence <= sequence:
            continue
        had_outcome = before is not _PENDING and before is not _WAITING
        name = "cancelled" if result.state == "cancelled" else None
        if result.state == "reversed":
            news.reopened.update(index for index, _ in members)
        elif had_outcome:
            news.reopened.update(index for index, task in members if task.state is _FAILED)
            if result.state == "needs_review" and before is not State.NEEDS_REVIEW:
                name = "reopened"  # the runner has announced it
        texts, last_state, unsent = [], None, False
        for (index, task), (state, text) in zip(
            members, responses.for_records(result, len(members), listed), strict=True
        ):
            if state is not last_state:
                last_state, unsent = state, result.unsent and state is _FAILED
                news.firsts.setdefault(name or _NAMES[state], (result, text))
            task.state, task.sequence, task.unsent = state, result.sequence, unsent
            if text is not responses.OK and state is not _WAITING:
                texts.append((index, text))
        if texts or had_outcome:
            news.answers[result.index, result.redrive] = chunks.pack(texts)
    return news


def _weigh(chunk: StoredTasks, tasks: list[Task]) -> None:
    for at, task in enumerate(tasks):
        if task.others and any(run.state is not _FAILED or run.redrive > task.redrive for run in task.others):
            tasks[at] = task.weighed(is_sent=chunk.sent or task.call <= chunk.sent_until)


async def _tell(tx: Transaction, batch: StoredBatch, state: str, result: Result, response: bytes) -> None:
    """One event stands for all the records in this state, so that a bad file is heard of and floods nobody."""
    now = await batches.sql.note_told(tx, id=batch.id, state=state)
    run_id = record_run_id(batch.id, result.index, result.redrive)
    data = EventData(
        result.sequence, batch.job_id, batch.job, run_id, batch_id=batch.id, name=batch.name,
        error=result.error or responses.message_of(response), labels=batch.own_labels(),
    )  # fmt: skip
    event = new_event(f"run.{state}", run_id, batch.partner_id, now, data)
    await outbox.send(tx, EVENTS, [event])
