"""The parameters of an upload."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import AwareDatetime, BaseModel, Field

from duely_batch import formats
from duely_batch.batches.store import StoredBatch, Terms
from duely_batch.batches.upload import LONGEST_NAME, IncomingFile
from duely_contracts.amounts import amount_of
from duely_contracts.files import Repeats
from duely_contracts.identity import Identity
from duely_contracts.job_directory import KnownJob
from duely_contracts.search import MOST_LABELS, Label, split_label
from duely_platform.http.problems import invalid


class _Parameters(BaseModel):
    job: str = Field(min_length=1, max_length=100, description="The name or id of the job to run.")
    name: str | None = Field(None, max_length=LONGEST_NAME, description="The file's name.")
    format: str | None = Field(None, max_length=20, description="`json`, `jsonl`, `csv` or `xlsx`.")
    encoding: str | None = Field(None, max_length=50, description="Of text that is not UTF-8.")
    delimiter: str | None = Field(None, max_length=20, description="Of a CSV, if it is not plain to see.")
    sheet: str | None = Field(None, max_length=255, description="Of a workbook that has several.")
    columns: str | None = Field(None, description="Names for a table that has no header, separated by commas.")
    skip_rows: int | None = Field(None, ge=0, le=1000, description="The lines above the header.")
    trailer_rows: int | None = Field(None, ge=0, le=1000, description="The rows at the end that are not records.")
    hidden_rows: Literal["run", "skip"] | None = Field(None, description="What to do with the rows that a sheet hides.")
    repeats: Repeats | None = Field(None, description="What to do if it repeats an earlier batch.")
    hold: bool = Field(False, description="Read and check it, and run nothing until it is approved.")
    start_at: AwareDatetime | None = Field(None, description="When it is to run, with an offset.")
    expect_count: int | None = Field(None, ge=0, lt=2**31, description="Run nothing unless it has this many records.")
    expect_total: str | None = Field(None, max_length=100, description="Run nothing unless its amounts add up to this.")
    max_failed: int | None = Field(
        None, ge=0, lt=2**31, description="Stop and fail the batch once more records than this have failed."
    )
    label: list[Label] | None = Field(None, max_length=MOST_LABELS, description="`KEY:VALUE`. Repeat it for several.")

    def options(self, job: KnownJob, file: IncomingFile) -> formats.Options:
        return formats.choose(
            name=self.name or file.name,
            content_type=file.content_type,
            columns=tuple(name.strip() for name in self.columns.split(",")) if self.columns else None,
            defaults=job.files,
            **self.model_dump(
                include={"format", "encoding", "delimiter", "sheet", "skip_rows", "trailer_rows", "hidden_rows"}
            ),
        )

    def terms(self, job: KnownJob, by: Identity) -> Terms:
        if self.start_at and not 1970 <= self.start_at.year < 9999:
            raise invalid("start_at", "must be in the years 1970 to 9998")
        given = self.model_dump(include={"hold", "repeats", "max_failed", "start_at", "expect_count"})
        return Terms(
            **given,
            expect_total=self._expected_total(job),
            labels=self._labels(),
            uploaded_by=by.key_id,
            uploaded_by_name=by.key_name,
        )

    def audited(self, batch: StoredBatch) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True, exclude_defaults=True, exclude={"label"})
        return given | {"job": batch.job, "name": batch.name, "labels": batch.own_labels()}

    def _labels(self) -> dict[str, str]:
        labels: dict[str, str] = {}
        for key, value in map(split_label, self.label or ()):
            if labels.setdefault(key, value) != value:
                raise invalid("label", f"the key {key!r} is given two values")
        return labels

    def _expected_total(self, job: KnownJob) -> str | None:
        if self.expect_total is None:
            return None
        if job.files.amount is None:
            raise invalid("expect_total", "needs the job's files.amount, which names the field to add up")
        total = amount_of(self.expect_total.strip(), job.files.decimal, may_be_number=True)
        if total is None:
            raise invalid("expect_total", f"must be an amount such as 1234{job.files.decimal}50")
        return f"{total:f}"


Parameters = Annotated[_Parameters, Query()]
