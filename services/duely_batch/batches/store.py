"""A batch's row: making and finding it, its counts, and the events that announce it."""

from collections import Counter
from datetime import datetime
from typing import Literal
from uuid import UUID

import msgspec
from msgspec import Struct, structs

from duely_batch.formats import Options
from duely_bus import outbox
from duely_contracts.batches import Upload
from duely_contracts.events import EventData, new_event
from duely_contracts.files import FileRules, Repeats
from duely_contracts.job_directory import KnownJob
from duely_contracts.topics import BATCH_UPLOADS, EVENTS
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import not_found

sql = load_sql(__file__, "store")

ENDED = ("done", "failed", "cancelled")
COUNTS = ("total", "pending", "succeeded", "failed", "needs_review", "not_run", "duplicates", "reversed")

BatchState = Literal["received", "held", "scheduled", "processing", "gathering", "done", "failed", "cancelled"]


class Terms(Struct, kw_only=True):
    """What the sender of a file asks, beside how to read it."""

    hold: bool = False
    repeats: Repeats | None = None
    max_failed: int | None = None
    start_at: datetime | None = None
    expect_count: int | None = None
    expect_total: str | None = None
    extends: UUID | None = None
    extends_a_line: bool = False
    labels: dict[str, str] | None = None
    uploaded_by: UUID | None = None
    uploaded_by_name: str | None = None
    drop_key: str | None = None
    dropped_at: datetime | None = None


class StoredBatch(Struct):
    id: UUID
    partner_id: UUID
    # The job as it was when the file came.
    job_id: UUID
    job: str
    records_per_call: int
    concurrency: int
    job_paused: bool
    calls_before_expiry: int | None
    rules: str  # FileRules
    name: str | None
    labels: str | None  # JSON
    uploaded_by: UUID | None
    uploaded_by_name: str | None
    dropped_at: datetime | None  # when its file was written to `input/`
    input_key: str
    max_failed: int | None
    start_at: datetime | None
    repeats: Repeats  # what its next screening does with a repeat
    extends: UUID | None  # the batch of a dropped file with which this one begins,
    extends_a_line: bool  # and whether that ended in mid-line
    columns: list[str] | None
    delimiter: str | None
    totals: str | None  # Totals
    warnings: str  # by code, as JSON
    duplicate_of: UUID | None
    state: BatchState
    unscreened: bool  # nothing is sent until its pending records have been compared with other batches'
    started: bool  # it has been let run, so what was left out stays out
    wait_until: datetime | None  # when a held batch expires, or a scheduled one starts
    approved_at: datetime | None
    approved_by: UUID | None
    approved_by_name: str | None
    error: str | None
    stop: str | None
    stop_reason: str | None
    redrive: int
    total: int
    pending: int
    succeeded: int
    failed: int
    needs_review: int
    not_run: int
    duplicates: int
    reversed: int
    waiting: int  # the part of `pending` that waits for a report or its next try
    settled: int  # the part of `duplicates` that a summary showed as settled
    told: list[str]  # the states that a run's event has announced since the last redrive
    changes: int
    revision: int
    summary_key: str | None
    large: bool
    attempt: int
    failures: int
    created_at: datetime
    finished_at: datetime | None

    @property
    def redrivable(self) -> int:
        """The failures that a redrive runs, and that `max_failed` counts."""
        return self.failed - self.duplicates - self.reversed

    def file_rules(self) -> FileRules:
        return msgspec.json.decode(self.rules, type=FileRules)

    def own_labels(self) -> dict[str, str] | None:
        return msgspec.json.decode(self.labels, type=dict[str, str]) if self.labels else None

    def noted_warnings(self) -> dict[str, str]:
        return msgspec.json.decode(self.warnings, type=dict[str, str])


class Reading(Struct):
    """What only scatter needs. It may be large."""

    options: str
    payload_schema: str | None
    expect_count: int | None
    expect_total: str | None


class ListedBatch(StoredBatch):
    has_next: bool


class _Announced(StoredBatch):
    sequence: int
    now: datetime


page = sql.rows("page", ListedBatch)
lock = sql.rows("lock", StoredBatch)
reading = sql.one_row("reading", Reading)
begin_gathering = sql.one_row("begin_gathering", StoredBatch)
resume = sql.one_row("resume", StoredBatch)
mark_stopped = sql.one_row("mark_stopped", StoredBatch)
redrive = sql.one_row("redrive", StoredBatch)
_add_to_counts = sql.one_row("add_to_counts", StoredBatch)
_insert = sql.one_row("insert", StoredBatch)
_find_own = sql.row_or_none("find_own", StoredBatch)
_lock_own = sql.row_or_none("lock_own", StoredBatch)
_next_event = sql.one_row("next_event", _Announced)


async def create(
    tx: Transaction,
    *,
    id: UUID,
    partner_id: UUID,
    job: KnownJob,
    name: str | None,
    input_key: str,
    options: Options,
    terms: Terms,
) -> StoredBatch:
    is_held = terms.hold or job.files.second_approver
    rules = structs.replace(job.files, hold="always" if is_held else job.files.hold, columns=None)
    repeats = terms.repeats or rules.repeats
    if rules.second_approver and repeats == "allow" != rules.repeats:
        repeats = "refuse"  # so the approver is warned of a repeat, and decides
    labels = msgspec.json.encode(terms.labels).decode() if terms.labels else None
    batch = await _insert(
        tx,
        id=id,
        partner_id=partner_id,
        job_id=job.id,
        job=job.name,
        records_per_call=job.records_per_call,
        concurrency=job.concurrency,
        job_paused=job.paused,
        calls_before_expiry=job.calls_before_expiry,
        rules=msgspec.json.encode(rules).decode(),
        unique_by=rules.unique_by,
        payload_schema=job.payload_schema,
        target=job.target,
        target_since=job.target_since,
        name=name,
        input_key=input_key,
        options=msgspec.json.encode(options).decode(),
        **structs.asdict(terms) | {"repeats": repeats, "labels": labels},
    )
    await outbox.send(tx, BATCH_UPLOADS, [Upload(id, batch.partner_id)])
    return batch


async def find(db: Database | Transaction, partner_id: UUID, id: UUID, lock: bool = False) -> StoredBatch:
    batch = await (_lock_own if lock else _find_own)(db, id=id, partner_id=partner_id)
    if batch is None:
        raise not_found("batch", id)
    return batch


def counts(batch: StoredBatch) -> dict[str, int]:
    return {name: getattr(batch, name) for name in COUNTS}


async def add_to_counts(tx: Transaction, batch: StoredBatch, moves: Counter[str], totals: str | None) -> StoredBatch:
    """`moves` go by `Task.count`, so their `pending` and `failed` lack their named parts."""
    wholes = {
        "pending": moves["pending"] + moves["waiting"],
        "failed": moves["failed"] + moves["not_run"] + moves["duplicates"] + moves["reversed"],
    }
    named = {name: moves[name] for name in (*COUNTS, "waiting")}
    return await _add_to_counts(tx, id=batch.id, totals=totals, **named | wholes)


async def announce(tx: Transaction, batch_id: UUID, type: str) -> None:
    """Send an event that shows the batch as this transaction has left it."""
    batch = await _next_event(tx, id=batch_id)
    data = EventData(
        sequence=batch.sequence,
        job_id=batch.job_id,
        job=batch.job,
        batch_id=batch_id,
        name=batch.name,
        error=batch.error or batch.stop_reason,
        counts=counts(batch),
        revision=batch.revision or None,
        labels=batch.own_labels(),
    )
    await outbox.send(tx, EVENTS, [new_event(type, batch_id, batch.partner_id, batch.now, data)])
