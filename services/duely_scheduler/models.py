"""Schedules as the API takes and returns them."""

from datetime import datetime
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from duely_chassis.job_directory import JobName
from duely_chassis.json_text import NULL, JsonText
from duely_chassis.routing import Input

State = Literal["active", "paused", "done"]


def _seconds_as_text(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    return f"PT{value}S" if value >= 0 else str(value)


class Recurrence(Input):
    """Exactly one kind of rule."""

    cron: str | None = Field(None, description="5 fields, or 6 with seconds first.", examples=["0 9 L * *"])
    every: Annotated[str | None, BeforeValidator(_seconds_as_text, json_schema_input_type=str | int | None)] = Field(
        None,
        description="Hours, minutes and seconds are elapsed time. Days, weeks and months keep the wall-clock time.",
        examples=["P1M"],
    )
    at: str | None = Field(None, description="Once. A time already past is due now.", examples=["2030-01-31T09:00:00"])

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"must have exactly one of {', '.join(type(self).model_fields)}")
        return self

    def kind_and_text(self) -> tuple[str, str]:
        return self.model_dump(exclude_none=True).popitem()


class TimingFields(Input):
    recurrence: Recurrence
    timezone: str = Field("UTC", description="An IANA zone.", examples=["Europe/London"])
    start_at: str | None = Field(
        None,
        description="Inclusive. With no offset it is wall-clock time in `timezone`. The default is now.",
        examples=["2030-01-31T09:00:00"],
    )


class NewSchedule(TimingFields):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "job": "checkout",
                    "payload": {"basket": 17},
                    "recurrence": {"cron": "0 9 L * *"},
                    "timezone": "Europe/London",
                }
            ]
        }
    )

    job: JobName
    payload: JsonText = Field(default_factory=lambda: NULL)
    external_id: str | None = Field(
        None,
        min_length=1,
        max_length=255,
        description="Your own name for it, unique among your schedules.",
        examples=["order-17"],
    )


class Schedule(BaseModel):
    id: UUID
    job: str = Field(description="The job's name when the schedule was made.")
    job_id: UUID
    payload: JsonText
    external_id: str | None
    recurrence: dict[str, str] = Field(examples=[{"cron": "0 9 L * *"}])
    timezone: str
    start_at: str = Field(description="Wall-clock time in `timezone`. A repeated time's second pass has an offset.")
    state: State
    next_at: datetime | None = Field(description="When it is next due.")
    last_at: datetime | None = Field(description="When it was last due.")
    error: str | None = Field(description="Why Duely paused it, if it did.")
    created_at: datetime


class Tick(BaseModel):
    dispatched: int
    more: bool
