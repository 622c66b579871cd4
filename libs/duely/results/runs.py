"""A run, its history, its counts, and the call that an endpoint gets for it."""

from decimal import Decimal
from typing import Any, Literal, TypedDict

RunState = Literal[
    "scheduled",
    "started",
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
ReportedOutcome = Literal["applied", "declined", "reversed"]
# `try` is a keyword, so a class cannot declare it.
_OfTry = TypedDict("_OfTry", {"try": int})


class Call(_OfTry):
    attempt: int
    started_at: str
    finished_at: str | None
    outcome: str | None
    status: int | None
    error: str | None
    url: str | None
    handler: str | None


class Decision(TypedDict):
    action: str
    at: str
    outcome: str | None
    key_id: str | None
    key_name: str | None
    by: str | None
    note: str | None


class Report(_OfTry):
    at: str
    step: str | None
    outcome: ReportedOutcome
    final: bool
    result: Any
    reason: str | None
    key_id: str | None
    key_name: str | None


class Step(TypedDict):
    name: str
    once: bool
    state: Literal["started", "done", "undone"]
    attempt: int
    started_at: str
    finished_at: str | None
    result: Any


class StepInDoubt(TypedDict):
    name: str
    undo: bool


class RunSummary(_OfTry):
    id: str
    job: str
    job_id: str
    schedule_id: str | None
    external_id: str | None
    labels: dict[str, str]
    batch_id: str | None
    index: int | None
    state: RunState
    attempt: int
    result: Any
    error: str | None
    nominal_at: str | None
    local_date: str | None
    due_at: str
    started_at: str | None
    finished_at: str | None
    next_at: str | None
    deadline: str | None
    cancelling: bool
    declined: bool
    progress: Any
    heartbeat_at: str | None
    waiting_for: str | None


class RunAndPayload(RunSummary):
    payload: Any


class Amount(TypedDict):
    currency: str | None
    total: str


RunChoice = Literal["retry", "reconcile", "cancel", "applied", "not_applied", "not_applied_retry"]


class RunActions(TypedDict):
    actions: list[RunChoice]
    bulk_actions: list[RunChoice]
    steps_in_doubt: list[StepInDoubt]
    disputed: bool
    cause: str | None
    amounts: list[Amount]
    job_state: Literal["ok", "slowed", "down", "paused", "deleted"]


class RunAndActions(RunAndPayload, RunActions):
    pass


class RunGroup(TypedDict):
    job: str
    job_id: str
    state: RunState
    cause: str | None
    count: int
    amounts: list[Amount]
    without_amount: int


class RunTotals(TypedDict):
    count: int
    more: bool
    groups: list[RunGroup]


class RunDetails(RunAndPayload):
    attempts: list[Call]
    checks: list[Call]
    decisions: list[Decision]
    steps: list[Step]
    reports: list[Report]
    steps_in_doubt: list[StepInDoubt]
    next_cursor: str | None


class Reported(_OfTry):
    id: str
    state: RunState


class Heard(TypedDict):
    cancelling: bool


class Stats(TypedDict):
    counts: dict[RunState, int]
    more: bool
    complete_since: str


class Lateness(TypedDict):
    p50: Decimal
    p99: Decimal


Period = TypedDict("Period", {"from": str, "counts": dict[RunState, int], "lateness": Lateness | None})


class Series(TypedDict):
    counts: dict[RunState, int]
    lateness: Lateness | None
    items: list[Period]


class Changed(TypedDict):
    count: int


class ResolvedItem(TypedDict):
    id: str
    state: RunState | None
    attempt: int | None
    status: int
    error: str | None


class IncomingCall(_OfTry):
    type: Literal["run", "reconcile"]
    run_id: str
    job: str
    attempt: int
    deadline: str
    schedule_id: str | None
    external_id: str | None
    labels: dict[str, str]
    nominal_at: str | None
    timezone: str | None
    local_date: str | None
    previous_nominal_at: str | None
    due_at: str
    batch_id: str | None
    index: int | None
    payload: Any
