"""Reads runs, their history and their steps."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_platform.db.sql import load_sql
from duely_runner.policy.run import Run, RunWithPayload

sql = load_sql(__file__, "store")


class HistoryEntry(Struct):
    kind: str
    attempt: int
    started_at: datetime
    finished_at: datetime | None = None
    outcome: str | None = None
    status: int | None = None
    error: str | None = None
    job_version: int | None = None
    key_id: UUID | None = None
    key_name: str | None = None
    decided_by: str | None = None
    note: str | None = None
    try_number: int | None = None
    step: str | None = None
    final: bool | None = None
    result: str | None = None


class ListedEntry(HistoryEntry):
    has_next: bool = False


class Target(Struct):
    version: int
    url: str | None
    reconcile_url: str | None
    handler: str | None


class StoredStep(Struct):
    name: str
    once: bool
    attempt: int
    started_at: datetime
    finished_at: datetime | None
    result: str | None
    undone: bool


class ListedStep(StoredStep):
    digest: str
    has_next: bool


class ListedRun(Run, frozen=True, gc=False):
    has_next: bool


class ListedWithPayload(RunWithPayload, frozen=True, gc=False):
    has_next: bool


class Position(Struct, frozen=True, order=True, gc=False):
    due_at: datetime
    id: UUID


find = sql.row_or_none("find", RunWithPayload)
history = sql.rows("history", ListedEntry)
targets = sql.rows("targets", Target)
steps = sql.rows("steps", ListedStep)
page = sql.rows("page", ListedRun)
page_with_payloads = sql.rows("page_with_payloads", ListedWithPayload)
page_of_positions = sql.rows("page_of_positions", Position)
