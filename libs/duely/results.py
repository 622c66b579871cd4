"""What Duely returns and sends, as plain dicts. Ids, times and durations are text. /docs describes each field."""

from decimal import Decimal
from typing import Any, Literal, NotRequired, Required, TypedDict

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
ScheduleState = Literal["active", "paused", "done"]
BatchState = Literal["received", "held", "scheduled", "processing", "gathering", "done", "failed", "cancelled"]
RecordState = Literal["pending", "succeeded", "failed", "needs_review"]
DeliveryState = Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"]
OnMissed = Literal["latest", "all", "skip", "recent"]
Overlap = Literal["allow", "skip", "queue"]
Repeats = Literal["refuse", "skip", "allow"]
HiddenRows = Literal["run", "skip"]
Roll = Literal["following", "preceding", "modified_following", "skip"]


class Caution(TypedDict):
    code: str
    detail: str


class Http(TypedDict):
    url: str
    headers: dict[str, str]
    reconcile_url: str | None


class Retry(TypedDict):
    max_attempts: int
    initial_delay: str
    max_delay: str


class Files(TypedDict):
    hold: Literal["never", "on_warning", "always"]
    hold_for: str
    second_approver: bool
    unique_by: list[str] | None
    unique_for: str
    amount: str | None
    currency: str | None
    decimal: Literal[".", ","]
    repeats: Repeats
    columns: list[str] | None
    skip_rows: int | None
    trailer_rows: int | None
    hidden_rows: HiddenRows | None
    format: str | None
    encoding: str | None
    delimiter: str | None
    sheet: str | None


class JobHealth(TypedDict):
    state: Literal["ok", "slowed", "down"]
    since: str | None
    reason: str | None


class Job(TypedDict):
    id: str
    name: str
    http: Http | None
    handler: str | None
    idempotent: bool
    timeout: str
    expires_after: str | None
    retry: Retry
    concurrency: int
    calls_per_second: Decimal | None
    records_per_call: int
    payload_schema: Any
    files: Files
    breaker: bool
    paused: bool
    health: JobHealth
    created_at: str
    etag: str
    warnings: list[Caution]


class JobWithSecret(Job):
    signing_secret: str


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


class Schedule(TypedDict):
    id: str
    job: str
    job_id: str
    payload: Any
    external_id: str | None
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
    effective_at: str | None
    changes: list[Change]
    pauses: list[PauseAhead]
    state: ScheduleState
    next_at: str | None
    next_nominal_at: str | None
    last_at: str | None
    runs: int
    runs_before: int
    error: str | None
    created_at: str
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
    reason: Literal["missed", "paused", "override"] | None
    until: str | None


class Call(TypedDict):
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
    by: str | None
    note: str | None


class Step(TypedDict):
    name: str
    once: bool
    state: Literal["started", "done"]
    attempt: int
    started_at: str
    finished_at: str | None
    result: Any


class RunSummary(TypedDict):
    id: str
    job: str
    job_id: str
    schedule_id: str | None
    external_id: str | None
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
    waiting_for: str | None


class RunAndPayload(RunSummary):
    payload: Any


class RunDetails(RunAndPayload):
    attempts: list[Call]
    checks: list[Call]
    decisions: list[Decision]
    steps: list[Step]
    next_cursor: str | None


class Stats(TypedDict):
    counts: dict[RunState, int]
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


class Counts(TypedDict):
    total: int
    pending: int
    succeeded: int
    failed: int
    needs_review: int
    not_run: int
    duplicates: int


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
    state: BatchState
    stopping: bool
    waiting_for: str | None
    counts: Counts
    totals: list[Total] | None
    columns: list[str] | None
    duplicate_of: str | None
    max_failed: int | None
    start_at: str | None
    held_until: str | None
    approved_at: str | None
    approved_by: str | None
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
    request: Any
    response: Any


class Webhook(TypedDict):
    url: str


class Email(TypedDict):
    to: list[str]


class Subscription(TypedDict):
    id: str
    events: list[str]
    job: str | None
    job_id: str | None
    schedule_id: str | None
    webhook: Webhook | None
    email: Email | None
    listener: str | None
    enabled: bool
    disabled_at: str | None
    disabled_reason: str | None
    failing_since: str | None
    created_at: str
    etag: str


class SubscriptionWithSecret(Subscription):
    signing_secret: str


class EventData(TypedDict, total=False):
    sequence: Required[int]
    job_id: str
    job: str
    run_id: str
    schedule_id: str
    batch_id: str
    external_id: str
    nominal_at: str
    due_at: str
    until: str
    attempt: int
    error: str
    counts: dict[str, int]
    revision: int
    name: str


class Event(TypedDict):
    specversion: Literal["1.0"]
    id: str
    source: str
    type: str
    subject: str
    time: str
    datacontenttype: Literal["application/json"]
    partnerid: str
    data: EventData


class Delivery(TypedDict):
    id: str
    subscription_id: str
    event_id: str
    type: str
    subject: str
    sequence: int
    state: DeliveryState
    attempt: int
    status: int | None
    error: str | None
    next_attempt_at: str | None
    created_at: str
    finished_at: str | None


class DeliveryWithEvent(Delivery):
    event: Event


class IncomingCall(TypedDict):
    type: Literal["run", "reconcile"]
    run_id: str
    job: str
    attempt: int
    deadline: str
    schedule_id: str | None
    external_id: str | None
    nominal_at: str | None
    timezone: str | None
    local_date: str | None
    previous_nominal_at: str | None
    due_at: str
    batch_id: str | None
    index: int | None
    payload: Any


class Partner(TypedDict):
    id: str
    name: str
    handlers: list[str]
    suspended: bool
    email_recipients: list[str]
    requests_per_second: int | None
    created_at: str


class CreatedPartner(Partner):
    api_key: str


class Key(TypedDict):
    id: str
    name: str | None
    last_four: str
    created_at: str
    revoked_at: str | None


class CreatedKey(Key):
    api_key: str


class DeadLetter(TypedDict):
    id: str
    queue: str
    topic: str
    key: str
    message: str
    error: str
    created_at: str
