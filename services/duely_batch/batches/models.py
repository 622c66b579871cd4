"""What the API says about a batch."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from duely_batch.batches import waiting
from duely_batch.batches.store import ENDED, BatchState, StoredBatch, counts
from duely_batch.batches.totals import Totals
from duely_batch.batches.warnings import warnings_of
from duely_contracts.files import Repeats
from duely_platform.http.routing import Input, examples
from duely_platform.http.warnings import Accept, Caution
from duely_platform.json_text import JsonText

RecordState = Literal["pending", "succeeded", "failed", "needs_review"]
Standing = Literal["pending", "succeeded", "failed", "needs_review", "not_run", "duplicates", "reversed"]


class Counts(BaseModel):
    """The batch's records, by state. All are 0 until the whole file has been read."""

    total: int
    pending: int
    succeeded: int
    failed: int
    needs_review: int = Field(description="Nobody knows whether these took effect. Resolve their runs.")
    not_run: int = Field(description="The part of `failed` that was never sent. A redrive runs them.")
    duplicates: int = Field(description="The part of `failed` that was left out as a repeat, or as a settled row.")
    reversed: int = Field(description="The part of `failed` that was reversed. A redrive leaves them out.")


class Total(BaseModel):
    """The amounts of one currency, as exact decimal text."""

    currency: str | None
    total: str = Field(examples=["1250.50"])
    succeeded: str
    failed: str
    needs_review: str


class Approval(Input):
    model_config = examples({"accept": ["duplicate_file"], "repeats": "skip"})

    accept: Accept = []  # noqa: RUF012
    repeats: Repeats | None = Field(None, description="What to do with a repeat. `skip`, unless the file allows them.")


class Batch(BaseModel):
    id: UUID
    name: str | None = Field(description="The file's name, if one was given.", examples=["prices.json"])
    job: str = Field(examples=["update-price"])
    job_id: UUID
    labels: dict[str, str]
    state: BatchState
    started: bool = Field(description="It has been let run. One that ended without this cannot be redriven.")
    stopping: bool = Field(description="It was cancelled or passed `max_failed`, and has yet to come to rest.")
    waiting_for: str | None = Field(description="Why it is unfinished and no record is being called, in a sentence.")
    counts: Counts
    totals: list[Total] | None = Field(description="If the job's `files` name an `amount`.")
    columns: list[str] | None = Field(description="Of a table, once it has been read.")
    duplicate_of: UUID | None = Field(description="The latest batch that it repeats.")
    max_failed: int | None
    start_at: datetime | None
    held_until: datetime | None = Field(description="While it is held: when it will be cancelled.")
    second_approver: bool = Field(description="The key that uploaded it may not approve it.")
    uploaded_by: UUID | None = Field(
        description="The id of the key that uploaded it. A file put in the store has none."
    )
    uploaded_by_name: str | None
    approved_at: datetime | None
    approved_by: UUID | None = Field(description="The id of the key that approved it.")
    approved_by_name: str | None
    error: str | None = Field(
        description="Why the batch failed or cannot go on. For a bad file, the place and the cause."
    )
    revision: int = Field(description="Counts the summaries. A redrive, a reversal or a resolve writes another.")
    created_at: datetime
    finished_at: datetime | None
    warnings: list[Caution] = Field(description="More may come once the file has been read.")

    @classmethod
    def from_row(cls, row: StoredBatch, waiting_for: str | None = None, is_held: bool = False) -> Self:
        return cls(
            id=row.id,
            name=row.name,
            job=row.job,
            job_id=row.job_id,
            labels=row.own_labels() or {},
            state=row.state,
            started=row.started,
            stopping=row.stop is not None and row.state not in ENDED,
            waiting_for=waiting.of_own(row, is_held) or waiting.of_records(row, waiting_for),
            counts=Counts(**counts(row)),
            totals=[Total.model_validate(one) for one in Totals.read(row.totals).shown(not row.pending)]
            if row.totals
            else None,
            columns=row.columns,
            duplicate_of=row.duplicate_of,
            max_failed=row.max_failed,
            start_at=row.start_at,
            held_until=row.wait_until if row.state == "held" else None,
            second_approver=row.file_rules().second_approver,
            uploaded_by=row.uploaded_by,
            uploaded_by_name=row.uploaded_by_name,
            approved_at=row.approved_at,
            approved_by=row.approved_by,
            approved_by_name=row.approved_by_name,
            error=row.error,
            revision=row.revision,
            created_at=row.created_at,
            finished_at=row.finished_at,
            warnings=warnings_of(row),
        )


class Record(BaseModel):
    index: int = Field(description="Its place in the file, from 1.")
    row: int | None = Field(description="Its row in the table, or its line in JSON Lines.")
    run_id: UUID | None = Field(description="Of its latest call, once it has an outcome.")
    state: RecordState
    counted_as: Standing = Field(description="Its `state`, or the part of `failed` in `counts` that it belongs to.")
    request: JsonText
    response: JsonText = Field(description="Null while the record is pending.")


class SummaryRecord(BaseModel):
    request: JsonText
    response: JsonText
    duely_record: str | None = Field(None, description="Only if it failed. Keep it when you send the row again.")


class Summary(BaseModel):
    """Every record once, in input order. `response.success` is true, false, or null while the record needs review."""

    records: list[SummaryRecord]
