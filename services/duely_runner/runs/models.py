"""Runs in the API."""

from datetime import date, datetime
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from duely_contracts.job_directory import JobName
from duely_platform.http.paging import Page
from duely_platform.http.routing import Input, Instant, examples
from duely_platform.json_text import NULL, JsonText
from duely_runner.policy.run import Run
from duely_runner.policy.states import State


class NewOneOff(Input):
    model_config = examples({"job": "checkout", "payload": {"basket": 17}})

    job: JobName
    payload: JsonText = Field(default_factory=lambda: NULL)


class RunFilter(Input):
    model_config = examples({"job": "checkout", "external_id": "order-17"})

    job: JobName | None = None
    schedule_id: UUID | None = None
    external_id: str | None = None
    batch_id: UUID | None = None
    state: State | None = None
    since: Instant | None = Field(None, alias="from", description="Due at or after this.")
    until: Instant | None = Field(None, description="Due at or before this.")
    finished_from: Instant | None = Field(None, description="Ended at or after this.")
    finished_until: Instant | None = Field(None, description="Ended at or before this.")

    def params(self, partner_id: UUID, job_id: UUID | None) -> dict[str, Any]:
        # As given too, because older runs were stored with their outer spaces.
        externals = None if self.external_id is None else list({self.external_id, self.external_id.strip()})
        return {**dict(self), "partner_id": partner_id, "job_id": job_id, "external_ids": externals}


class Call(BaseModel):
    """An attempt, or a check of that attempt. One in flight has no outcome yet."""

    attempt: int
    try_number: int = Field(serialization_alias="try")
    url: str | None = Field(None, description="Where it went, if that is known.")
    handler: str | None = None
    started_at: datetime
    finished_at: datetime | None = None
    outcome: str | None = None
    status: int | None = None
    error: str | None = None


class Decision(BaseModel):
    action: str
    at: datetime
    outcome: str | None
    key_id: UUID | None
    by: str | None
    note: str | None


class Report(BaseModel):
    at: datetime
    try_number: int = Field(serialization_alias="try")
    step: str | None
    outcome: Literal["applied", "declined", "reversed"]
    final: bool
    result: JsonText
    reason: str | None
    key_id: UUID | None


class Step(BaseModel):
    name: str
    once: bool
    state: Literal["started", "done", "undone"]
    attempt: int
    started_at: datetime
    finished_at: datetime | None
    result: JsonText


class StepInDoubt(BaseModel):
    name: str
    undo: bool = Field(description="The doubt is whether the step has been undone.")


class RunSummary(BaseModel):
    id: UUID
    job: str
    job_id: UUID
    schedule_id: UUID | None
    external_id: str | None
    batch_id: UUID | None
    index: int | None
    state: State
    attempt: int
    try_number: int = Field(serialization_alias="try", description="Rises when the first attempt of the next starts.")
    declined: bool = Field(description="Its latest try was declined.")
    result: JsonText
    progress: JsonText = Field(description="From the latest heartbeat that gave one.")
    heartbeat_at: datetime | None
    error: str | None
    nominal_at: datetime | None
    local_date: date | None = Field(description="The date that the order is for, in its schedule's zone.")
    due_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    next_at: datetime | None = Field(description="Of the next attempt or check, or when its wait times out.")
    deadline: datetime | None = Field(description="Until when the latest call may still take effect.")
    waiting_for: str | None = Field(None, description="Why it is unfinished and not being called, in a sentence.")
    cancelling: bool = Field(description="It was cancelled while under way, and gets no further attempt.")

    @classmethod
    def of(cls, run: Run, **more: Any) -> Self:
        return cls(
            id=run.id,
            job=run.job,
            job_id=run.job_id,
            schedule_id=run.schedule_id,
            external_id=run.external_id,
            batch_id=run.batch_id,
            index=run.record_index,
            state=run.state,
            attempt=run.attempt,
            try_number=run.try_number,
            declined=run.is_declined,
            result=run.result,
            progress=run.progress,
            heartbeat_at=run.heartbeat_at,
            error=run.error,
            nominal_at=run.nominal_at,
            local_date=run.local_date,
            due_at=run.due_at,
            started_at=run.started_at,
            finished_at=run.finished_at,
            next_at=run.ready_at or run.wake_at,
            deadline=run.deadline,
            cancelling=run.cancelling,
            **more,
        )


class RunAndPayload(RunSummary):
    payload: JsonText


class RunSummaryPage(Page[RunSummary | RunAndPayload]):
    pass


class RunDetails(RunAndPayload):
    attempts: list[Call]
    checks: list[Call]
    decisions: list[Decision]
    reports: list[Report]
    steps_in_doubt: list[StepInDoubt] = Field(description="What a verdict is on. If empty, it is on the whole run.")
    steps: list[Step]
    next_cursor: str | None = Field(
        description="Null if those five lists are whole. Otherwise, GET the run with it as `cursor` for more of them."
    )


class Stats(BaseModel):
    counts: dict[State, int]
    complete_since: datetime = Field(description="Retention may have removed runs that ended before this.")
