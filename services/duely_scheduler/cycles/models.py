"""Cycles as the API takes and returns them."""

from datetime import date, datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field, model_validator

from duely_platform.http.routing import Input, examples
from duely_platform.http.warnings import Caution
from duely_platform.json_text import NULL, JsonText
from duely_scheduler.schedules.timing_models import Time, Times

Origin = Literal["rule", "trigger", "backfill"]
Reason = Literal["missed", "paused", "suspended", "override"]


class NewOverride(Input):
    model_config = examples({"skip": True}, {"payload": {"basket": 18}})

    skip: bool = Field(False, strict=True)
    due_at: Time | None = None
    payload: JsonText = Field(default_factory=lambda: NULL)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.skip == (self.due_at is not None or "payload" in self.model_fields_set):
            raise ValueError('give either "skip": true, or a new due_at or payload')
        return self


class Upcoming(Times):
    cycle: str = Field(description="Names it through any edit. For a rule with one time of day, it is the date.")
    local_date: date
    overridden: bool
    skip: bool
    moved: bool = Field(description="An override has set its `due_at`.")
    own_payload: bool = Field(description="An override has set its `payload`.")
    paused: bool = Field(description="It falls due in a pause, and so will not run.")
    payload: JsonText


class EditPreview(BaseModel):
    items: list[Upcoming]
    warnings: list[Caution]
    description: str


class PastOccurrence(Times):
    cycle: str | None = Field(None, description="As `/upcoming` named it. A trigger has none.")
    run_id: UUID | None = None
    origin: Origin | None = Field(None, description="What started the run.")
    reason: Reason | None = Field(None, description="Why there was no run.")
    until: datetime | None = Field(None, description="The last nominal time, when this stands for a run of skips.")


class Backfill(Input):
    model_config = examples({"from": "2026-01-01", "until": "2026-03-31", "dry_run": True})

    since: Time = Field(alias="from", description="The first nominal time, inclusive.")
    until: Time = Field(description="The last, inclusive. A bare date takes in its whole day.")
    dry_run: bool = Field(False, strict=True)


class Backfilled(BaseModel):
    items: list[PastOccurrence]
