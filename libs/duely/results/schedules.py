"""A schedule and its occurrences."""

from typing import Any, Literal, NotRequired, TypedDict

from duely.results.cautions import Caution

ScheduleState = Literal["active", "paused", "done", "deleted"]
OnMissed = Literal["latest", "all", "skip", "recent"]
Overlap = Literal["allow", "skip", "queue"]
Roll = Literal["following", "preceding", "modified_following", "skip"]
LastState = Literal[
    "scheduled",
    "waiting",
    "retrying",
    "reconciling",
    "needs_review",
    "done",
    "failed",
    "cancelled",
    "skipped",
    "reversed",
]


class BusinessDays(TypedDict):
    holidays: str | None
    dates: list[str]
    roll: Roll
    bank: bool


class Change(TypedDict):
    effective_at: str
    changed: list[Literal["timing", "payload"]]
    payload: Any
    description: str
    recurrence: dict[str, str]
    timezone: str
    calendar: BusinessDays | None
    jitter: str


PauseAhead = TypedDict("PauseAhead", {"from": str, "until": str | None})


class LastRun(TypedDict):
    id: str
    state: LastState
    due_at: str


class Schedule(TypedDict):
    id: str
    job: str
    job_id: str
    payload: Any
    external_id: str | None
    labels: dict[str, str]
    recurrence: dict[str, str]
    description: str
    timezone: str
    start_at: str
    end_at: str | None
    calendar: BusinessDays | None
    jitter: str
    max_runs: int | None
    paused_until: str | None
    on_missed: OnMissed
    missed_after: str
    overlap: Overlap
    remind_before: str | None
    pause_after_failures: int | None
    expect_done_within: str | None
    owner: str | None
    effective_at: str | None
    changes: list[Change]
    pauses: list[PauseAhead]
    state: ScheduleState
    next_at: str | None
    next_nominal_at: str | None
    last_at: str | None
    last_run: LastRun | None
    last_success_at: str | None
    overdue_since: str | None
    finishing: bool
    runs: int
    runs_before: int
    error: str | None
    created_at: str
    deleted_at: str | None
    etag: str
    # Only in the reply that creates or edits it.
    warnings: NotRequired[list[Caution]]


class LeftOut(TypedDict):
    index: int
    external_id: str
    reason: Literal["exists", "deleted"]


class Imported(TypedDict):
    items: list[Schedule]
    skipped: list[LeftOut]


class Times(TypedDict):
    nominal_at: str
    due_at: str


class Upcoming(Times):
    cycle: str
    local_date: str
    overridden: bool
    skip: bool
    moved: bool
    own_payload: bool
    paused: bool
    payload: Any


class Preview(TypedDict):
    items: list[Times]
    warnings: list[Caution]
    description: str


class EditPreview(TypedDict):
    items: list[Upcoming]
    warnings: list[Caution]
    description: str


class PastOccurrence(Times):
    cycle: str | None
    run_id: str | None
    origin: Literal["rule", "trigger", "backfill"] | None
    reason: Literal["missed", "paused", "override", "suspended"] | None
    until: str | None


class ScheduleTotals(TypedDict):
    count: int
    more: bool
