"""Runs in the API."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field, StringConstraints

from duely_contracts.job_directory import JobName
from duely_contracts.search import Labels
from duely_platform.http.routing import Input, examples
from duely_platform.json_text import NULL, JsonText
from duely_runner.policy.run import Run
from duely_runner.policy.states import State


class NewOneOff(Input):
    model_config = examples({"job": "checkout", "payload": {"basket": 17}})

    job: JobName
    payload: JsonText = Field(default_factory=lambda: NULL)
    external_id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)] | None = Field(
        None, description="Your reference for it, which need not be unique."
    )
    labels: Labels = Field(default_factory=dict)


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
    key_name: str | None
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
    key_name: str | None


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
    labels: dict[str, str]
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
    cancelling: bool = Field(description="It could not end when it was cancelled, and gets no further attempt.")

    @classmethod
    def of(cls, run: Run, **more: Any) -> Self:
        return cls(
            id=run.id,
            job=run.job,
            job_id=run.job_id,
            schedule_id=run.schedule_id,
            external_id=run.external_id,
            labels=run.label_pairs,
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
    more: bool = Field(description="More runs may match: the filter had to be compared with over 100,000 of them.")
    complete_since: datetime = Field(description="Retention may have removed runs that ended before this.")
