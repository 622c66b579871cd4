"""A batch and its records."""

from typing import Any, Literal, TypedDict

from duely.results.cautions import Caution

BatchState = Literal["received", "held", "scheduled", "processing", "gathering", "done", "failed", "cancelled"]
RecordState = Literal["pending", "succeeded", "failed", "needs_review"]
CountedAs = Literal["pending", "succeeded", "failed", "needs_review", "not_run", "duplicates", "reversed"]


class Counts(TypedDict):
    total: int
    pending: int
    succeeded: int
    failed: int
    needs_review: int
    not_run: int
    duplicates: int
    reversed: int


class Total(TypedDict):
    currency: str | None
    total: str
    succeeded: str
    failed: str
    needs_review: str


class Batch(TypedDict):
    id: str
    name: str | None
    job: str
    job_id: str
    labels: dict[str, str]
    state: BatchState
    started: bool
    stopping: bool
    waiting_for: str | None
    counts: Counts
    totals: list[Total] | None
    columns: list[str] | None
    duplicate_of: str | None
    max_failed: int | None
    start_at: str | None
    held_until: str | None
    uploaded_by: str | None
    uploaded_by_name: str | None
    second_approver: bool
    approved_at: str | None
    approved_by: str | None
    approved_by_name: str | None
    error: str | None
    revision: int
    created_at: str
    finished_at: str | None
    warnings: list[Caution]


class Record(TypedDict):
    index: int
    row: int | None
    run_id: str | None
    state: RecordState
    counted_as: CountedAs
    request: Any
    response: Any
