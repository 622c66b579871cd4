"""Schedules as the API takes and returns them."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from duely_contracts.activations import Overlap
from duely_contracts.job_directory import JobName
from duely_contracts.ownership import Owner
from duely_contracts.search import Labels
from duely_platform.durations import LONGEST, Duration, between
from duely_platform.http.etags import ETag
from duely_platform.http.routing import Input, all_optional, examples
from duely_platform.http.warnings import Accept, Caution
from duely_platform.json_text import NULL, JsonText
from duely_scheduler.schedules.timing_models import BusinessDays, Time, TimingFields

State = Literal["active", "paused", "done", "deleted"]
OnMissed = Literal["latest", "all", "skip", "recent"]
# A run's states but `started`, which would cost every run a second write.
LastState = Literal[
    "scheduled", "waiting", "retrying", "reconciling", "needs_review", "done", "failed", "cancelled", "skipped",
    "reversed",
]  # fmt: skip
_USUALLY: OnMissed = "latest"

_EXAMPLE: Any = {
    "job": "checkout",
    "payload": {"basket": 17},
    "recurrence": {"cron": "0 9 L * *"},
    "timezone": "Europe/London",
}


def _trimmed(text: object) -> object:
    return text.strip() if isinstance(text, str) else text


ExternalId = Annotated[str, Field(min_length=1, max_length=255), BeforeValidator(_trimmed)]
EffectiveAt = Annotated[
    Time | None, Field(description="From when a new timing or payload holds. Earlier cycles keep the earlier one.")
]


class _Settings(TimingFields):
    job: JobName
    payload: JsonText = Field(default_factory=lambda: NULL)
    external_id: ExternalId | None = Field(None, description="Your own name for it, unique among your schedules.")
    labels: Labels = Field(default_factory=dict)
    paused_until: Time | None = None
    on_missed: OnMissed = Field(
        default_factory=lambda: _USUALLY,
        description="Which of the cycles that fell in a downtime run. "
        "The default is `recent` for a rule that fires at most once a day, and otherwise `latest`.",
    )
    missed_after: Duration = Field(timedelta(minutes=5), description="A shorter downtime only makes them late.")
    overlap: Overlap = Field("allow", description="What to do while an earlier run is unfinished.")
    remind_before: Duration | None = Field(None, description="Emits `schedule.upcoming` this long before each run.")
    pause_after_failures: int | None = Field(
        None,
        ge=1,
        le=1000,
        strict=True,
        description="Pauses it once this many cycles in a row end `failed` or `reversed`.",
    )
    expect_done_within: Annotated[Duration, between(timedelta(seconds=1), LONGEST)] | None = Field(
        None, description="Emits `schedule.overdue` if a cycle is not `done` this long after it was due."
    )
    owner: Owner = None


class NewSchedule(_Settings):
    model_config = examples(_EXAMPLE)

    runs_before: int = Field(
        0, ge=0, le=1_000_000_000, description="Instalments that were paid elsewhere. They count towards `max_runs`."
    )


class _Edit(_Settings):
    effective_at: EffectiveAt = None
    accept: Accept = []  # noqa: RUF012


class _PreviewedEdit(_Edit):
    count: int = Field(10, ge=1, le=1000, description="How many cycles to list. The default is 10.")


ScheduleChanges: Any = all_optional(_Edit, "ScheduleChanges", {"payload": {"basket": 18}})
PreviewedChanges: Any = all_optional(_PreviewedEdit, "PreviewedChanges", {"recurrence": {"cron": "0 15 L * *"}})


def _or_its_faults(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    """A bad item stands in its list as its error, so that one reply can name all that is wrong."""
    try:
        return handler(value)
    except ValidationError as error:
        return error


class NewSchedules(Input):
    model_config = examples({"schedules": [_EXAMPLE | {"external_id": "order-17"}], "on_conflict": "skip"})

    schedules: list[Annotated[NewSchedule, WrapValidator(_or_its_faults)]] = Field(max_length=1000)
    on_conflict: Literal["error", "skip", "update"] = Field(
        "error", description="What to do with a known `external_id`. Unless it is `error`, a deleted one stays deleted."
    )
    effective_at: EffectiveAt = None
    accept: Accept = []  # noqa: RUF012


class Change(BaseModel):
    """A change that waits, with all that holds from then on."""

    effective_at: datetime
    changed: list[Literal["timing", "payload"]]
    payload: JsonText
    description: str
    recurrence: dict[str, str]
    timezone: str
    calendar: BusinessDays | None
    jitter: Duration


class PauseAhead(BaseModel):
    since: datetime = Field(serialization_alias="from")
    until: datetime | None


class LastRun(BaseModel):
    id: UUID
    state: LastState = Field(description="During a call, the state from before that call.")
    due_at: datetime


class Schedule(BaseModel):
    id: UUID
    job: str = Field(description="The job's name when it was given.")
    job_id: UUID
    payload: JsonText = Field(description="The one in force now. `changes` has any that waits.")
    external_id: str | None
    labels: dict[str, str]
    recurrence: dict[str, str] = Field(examples=[{"cron": "0 9 L * *"}])
    description: str = Field(description="The rule in words.")
    timezone: str
    start_at: str = Field(description="Wall-clock time in `timezone`. A repeated time's second pass has an offset.")
    end_at: datetime | None
    calendar: BusinessDays | None
    jitter: Duration
    max_runs: int | None
    paused_until: datetime | None
    on_missed: OnMissed
    missed_after: Duration
    overlap: Overlap
    remind_before: Duration | None
    pause_after_failures: int | None
    expect_done_within: Duration | None
    owner: str | None
    effective_at: datetime | None = Field(description="If an earlier timing still holds: its end.")
    changes: list[Change]
    pauses: list[PauseAhead] = Field(description="Those that are booked and have yet to begin.")
    state: State
    finishing: bool = Field(description="It is `done`, but runs of its own have yet to end. `schedule.done` follows.")
    overdue_since: datetime | None = Field(description="The deadline that it missed, until its next success.")
    last_run: LastRun | None = Field(description="The run that was due last, with triggers and backfills.")
    last_success_at: datetime | None = Field(description="When a run of its own last became `done`.")
    next_at: datetime | None = Field(description="When it next runs.")
    next_nominal_at: datetime | None
    last_at: datetime | None = Field(description="When its latest run was due.")
    runs: int = Field(description="As `max_runs` counts them: with `runs_before`, and without triggers and backfills.")
    runs_before: int
    error: str | None = Field(description="Why Duely paused it, if it did.")
    created_at: datetime
    deleted_at: datetime | None = None
    etag: ETag


class SavedSchedule(Schedule):
    warnings: list[Caution]


class LeftOut(BaseModel):
    index: int = Field(description="Its place in `schedules`, from 0.")
    external_id: str
    reason: Literal["exists", "deleted"]


class Schedules(BaseModel):
    items: list[SavedSchedule]
    skipped: list[LeftOut]


class Pause(Input):
    model_config = examples({"until": "2040-01-31T09:00:00"})

    since: Time | None = Field(None, alias="from", description="Books it ahead. The default is now.")
    until: Time | None = Field(None, description="Without it, until it is resumed.")
