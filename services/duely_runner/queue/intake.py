"""Stores what the scheduler, the batch service and the API hand over as runs. A repeat has no effect."""

import logging
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple, TypeVar
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_bus.inbox import MOST_ROWS
from duely_bus.outbox import in_groups
from duely_contracts.activations import Activation, CancelSchedule, ReviewSchedule, ToRunner
from duely_contracts.batches import CancelBatch, Records, record_run_id
from duely_platform.db.database import Transaction
from duely_platform.db.sql import brief_columns, columns, load_sql
from duely_platform.json_text import as_text
from duely_runner.policy import settle
from duely_runner.policy.run import LockedRun
from duely_runner.queue import moves, overlap, tables, terms
from duely_runner.restores import doubts

log = logging.getLogger(__name__)
sql = load_sql(__file__, "intake")

_Work = TypeVar("_Work", Activation, Records)

# For the records of an earlier release, which did not say when their file came.
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
# Each is read with its result, which may be 256 KiB.
_REPEATS_AT_ONCE = 100


class NewRun(NamedTuple):
    id: UUID
    partner_id: UUID
    job_id: UUID
    payload: str
    schedule_id: UUID | None = None
    external_id: str | None = None
    nominal_at: datetime | None = None
    due_at: datetime | None = None
    queued: bool = False
    cycle: str | None = None
    timezone: str | None = None
    local_date: date | None = None
    previous_nominal_at: datetime | None = None
    batch_id: UUID | None = None
    record_index: int | None = None
    record_count: int | None = None
    redrive: int | None = None
    labels: str | None = None  # JSON
    origin_at: datetime | None = None


class Stored(Struct):
    count: int  # of the runs that were new
    queued: list[UUID]  # those of them that await the overlap check


class _JobOwner(Struct):
    id: UUID
    partner_id: UUID


class _Ignored(Struct):
    id: UUID
    schedule_id: UUID
    cycle: str
    run_id: UUID  # the cycle's own


_insert_new = sql.one_row("insert_new", Stored)
_with_results = sql.rows("with_results", LockedRun)
_owners = sql.rows("owners", _JobOwner)
_note_ignored = sql.rows("note_ignored", _Ignored)


async def take_activations(tx: Transaction, messages: Sequence[ToRunner]) -> Sequence[ToRunner]:
    taken = messages[:MOST_ROWS]
    activations = await _of_open_partners(tx, [message for message in taken if isinstance(message, Activation)])
    stored = await store(tx, [_of_occurrence(activation) for activation in activations])
    if stored.count < len(activations):
        await _note_repeated_cycles(tx, activations)
    if queued := set(stored.queued):
        await overlap.apply(tx, [one for one in activations if one.run_id in queued])
    return messages[await _cancel(tx, taken) :]


async def _note_repeated_cycles(tx: Transaction, activations: Sequence[Activation]) -> None:
    """A cycle has one run, whatever its id, so that a scheduler which has forgotten an edit cannot repeat an order."""
    came = columns(("ids", "schedule_ids", "cycles"), [(one.run_id, one.schedule_id, one.cycle) for one in activations])
    for one in await _note_ignored(tx, **came):
        said = "run %s is ignored: cycle %s of schedule %s already has run %s"
        log.warning(said, one.id, one.cycle, one.schedule_id, one.run_id)


async def take_records(tx: Transaction, messages: Sequence[Records | CancelBatch]) -> Sequence[Records | CancelBatch]:
    taken = next(in_groups(messages, lambda one: len(one.calls) if isinstance(one, Records) else 1, MOST_ROWS))
    chunks = await _of_open_partners(tx, [message for message in taken if isinstance(message, Records)])
    runs = [run for chunk in chunks for run in _of_records(chunk)]
    if (await store(tx, runs)).count < len(runs):
        await _answer_again(tx, [run.id for run in runs])
    return messages[await _cancel(tx, taken) :]


async def _answer_again(tx: Transaction, ids: list[UUID]) -> None:
    """A batch service that was restored sends the records whose results it has forgotten."""
    for start in range(0, len(ids), _REPEATS_AT_ONCE):
        if runs := await _with_results(tx, ids=ids[start : start + _REPEATS_AT_ONCE]):
            await moves.tell_services(tx, runs, runs[0].now)


async def _of_open_partners(tx: Transaction, messages: list[_Work]) -> list[_Work]:
    """A closed partner's are dropped. Its jobs may be gone, which would make them dead letters."""
    closed = set(await sql.closed_among(tx, ids=list({one.partner_id for one in messages})))
    return [one for one in messages if one.partner_id not in closed] if closed else messages


def labels_text(labels: dict[str, str] | None) -> str | None:
    return msgspec.json.encode(labels).decode() if labels else None


def _of_occurrence(one: Activation) -> NewRun:
    timing = (one.schedule_id, one.external_id, one.nominal_at, one.due_at, one.overlap != "allow")
    cycle = (one.cycle, one.timezone, one.local_date, one.previous_nominal_at)
    return NewRun(
        one.run_id, one.partner_id, one.job_id, as_text(one.payload), *timing, *cycle, labels=labels_text(one.labels)
    )


def _of_records(chunk: Records) -> list[NewRun]:
    labels = labels_text(chunk.labels)
    return [
        NewRun(
            record_run_id(chunk.batch_id, call.index, chunk.redrive),
            chunk.partner_id,
            chunk.job_id,
            as_text(call.payload),
            external_id=call.external_id,
            batch_id=chunk.batch_id,
            record_index=call.index,
            record_count=call.count,
            redrive=chunk.redrive,
            labels=labels,
            origin_at=chunk.uploaded_at or _LONG_AGO,
        )
        for call in chunk.calls
    ]


async def store(tx: Transaction, runs: Sequence[NewRun]) -> Stored:
    """Insert runs, ignoring duplicates. Of a run that is given twice, the first is stored."""
    if not runs:
        return Stored(0, [])
    firsts: dict[UUID, NewRun] = {}
    for run in runs:
        firsts.setdefault(run.id, run)
    runs = list(firsts.values())
    wanted = {(run.job_id, run.partner_id) for run in runs}
    known = {(row.id, row.partner_id) for row in await _owners(tx, ids=[id_ for id_, _ in wanted])}
    if unknown := wanted - known:
        job_id, partner_id = unknown.pop()
        raise LookupError(f"partner {partner_id} has no job {job_id}")
    tx.wake(moves.READY)
    return await _insert_new(tx, **brief_columns(NewRun._fields, runs), **_terms(runs))


def _terms(runs: Sequence[NewRun]) -> dict[str, list[UUID] | list[bytes]]:
    ids, found = [], []
    for run in [run for run in runs if run.labels or run.external_id]:
        own = [terms.of_label(*pair) for pair in msgspec.json.decode(run.labels).items()] if run.labels else []
        own += [terms.of_text(run.external_id)] if run.external_id else []
        ids += [run.id] * len(own)
        found += own
    return {"term_run_ids": ids, "terms": found}


async def _cancel(tx: Transaction, messages: Sequence[object]) -> int:
    """Apply the cancellations and reviews among these, up to MOST_ROWS runs. Returns how many are dealt with."""
    room = MOST_ROWS
    for index, message in enumerate(messages):
        decide = settle.withdraw
        if isinstance(message, ReviewSchedule):
            decide, reason = settle.put_to_review, "its schedule was paused or retimed after a restore"
            ids = await sql.to_review(
                tx, schedule_id=message.schedule_id, at=message.at, spared=message.spared, limit=room
            )
        elif isinstance(message, CancelSchedule):
            reason = "its schedule was deleted"
            ids = await sql.to_cancel(tx, schedule_id=message.schedule_id, batch_id=None, redrive=0, limit=room)
        elif isinstance(message, CancelBatch):
            reason = "its batch was stopped"
            ids = await sql.to_cancel(
                tx, schedule_id=None, batch_id=message.batch_id, redrive=message.redrive, limit=room
            )
        else:
            continue
        if ids and (runs := await tables.lock_live(tx, ids=ids)):
            now = runs[0].now
            runs = await doubts.weigh(tx, runs, now, to_cancel=decide is settle.withdraw)
            await moves.save(tx, [(run, decide(run, reason, now)) for run in runs if not run.finished_at], now)
        if not (room := room - len(ids)):
            return index
    return len(messages)
