"""What the client's methods take as keyword arguments. /docs describes each field."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, Required, TypeAlias, TypedDict, TypeVar
from uuid import UUID

from duely.results import (
    CallOutcome,
    CheckOutcome,
    Email,
    HiddenRows,
    Method,
    OnDoubt,
    OnMissed,
    Overlap,
    Repeats,
    Role,
    Roll,
    RunState,
    WebhookFormat,
)

Id = str | UUID
# ISO 8601, or a number of seconds.
Duration = str | timedelta | int | float | Decimal
# With no offset it is wall-clock time in the schedule's zone.
Time = str | datetime | date
OnConflict = Literal["error", "skip", "update"]
_Value = TypeVar("_Value")
# A filter: one value, or several of which any may match. None is no filter.
AnyOf: TypeAlias = _Value | Iterable[_Value] | None
# Labels that must all match: a mapping, or each as KEY:VALUE.
LabelFilter = Mapping[str, str] | str | Iterable[str] | None


class OutcomeRule(TypedDict, total=False):
    status: int | None
    where: Mapping[str, Any]
    outcome: Required[CallOutcome]


class CheckRule(TypedDict, total=False):
    status: int | None
    where: Mapping[str, Any]
    outcome: Required[CheckOutcome]


class Check(TypedDict, total=False):
    url: Required[str]
    method: Method
    json: Any
    form: Mapping[str, str | int | Decimal | bool] | None
    outcomes: Required[Sequence[CheckRule]]


class OAuth2(TypedDict, total=False):
    token_url: Required[str]
    client_id: Required[str]
    client_secret: Required[str]
    scope: str | None


class Tls(TypedDict, total=False):
    ca: str | None
    cert: str | None
    key: str | None


class Http(TypedDict, total=False):
    url: Required[str]
    method: Method
    json: Any
    form: Mapping[str, str | int | Decimal | bool] | None
    headers: Mapping[str, str]
    reconcile_url: str | None
    check: Check | None
    outcomes: Sequence[OutcomeRule]
    oauth2: OAuth2 | None
    tls: Tls | None


class Retry(TypedDict, total=False):
    max_attempts: int
    initial_delay: Duration
    max_delay: Duration


class Wait(TypedDict, total=False):
    timeout: Duration
    heartbeat: Duration | None


class Declines(TypedDict, total=False):
    statuses: Sequence[int]
    retry_after: Sequence[Duration]


class Files(TypedDict, total=False):
    hold: Literal["never", "on_warning", "always"]
    hold_for: Duration
    second_approver: bool
    unique_by: Sequence[str] | None
    unique_for: Duration
    amount: str | None
    currency: str | None
    decimal: Literal[".", ","]
    repeats: Repeats
    columns: Sequence[str] | None
    skip_rows: int | None
    trailer_rows: int | None
    hidden_rows: HiddenRows | None
    format: str | None
    encoding: str | None
    delimiter: str | None
    sheet: str | None


class JobOptions(TypedDict, total=False):
    http: Http | None
    handler: str | None
    idempotent: bool
    on_doubt: OnDoubt
    timeout: Duration
    expires_after: Duration | None
    retry: Retry
    wait: Wait | None
    declines: Declines | None
    concurrency: int
    calls_per_second: float | Decimal | None
    records_per_call: int
    breaker: bool
    payload_schema: Mapping[str, Any] | None
    files: Files
    owner: str | None
    paused: bool
    signing_secret: str | None


class JobChanges(JobOptions, total=False):
    name: str


class Recurrence(TypedDict, total=False):
    """Exactly one."""

    cron: str
    rrule: str
    every: str | int | timedelta
    at: Time


class BusinessDays(TypedDict, total=False):
    holidays: str | None
    dates: Sequence[str | date]
    roll: Roll
    bank: bool


class Timing(TypedDict, total=False):
    timezone: str
    start_at: Time | None
    end_at: Time | None
    calendar: BusinessDays | None
    jitter: Duration
    max_runs: int | None


class PreviewOptions(Timing, total=False):
    after: Time | None
    count: int
    runs_before: int


class ScheduleSettings(Timing, total=False):
    payload: Any
    external_id: str | None
    labels: Mapping[str, str]
    paused_until: Time | None
    on_missed: OnMissed
    missed_after: Duration
    overlap: Overlap
    remind_before: Duration | None
    pause_after_failures: int | None
    expect_done_within: Duration | None
    owner: str | None


class ScheduleOptions(ScheduleSettings, total=False):
    runs_before: int


class NewSchedule(ScheduleOptions):
    job: Id
    recurrence: Recurrence


class ScheduleChanges(ScheduleSettings, total=False):
    job: Id
    recurrence: Recurrence
    effective_at: Time | None
    accept: Sequence[str]


class ImportOptions(TypedDict, total=False):
    effective_at: Time | None
    accept: Sequence[str]


class Override(TypedDict, total=False):
    due_at: Time
    payload: Any


class RunOptions(TypedDict, total=False):
    external_id: str | None
    labels: Mapping[str, str]


class RunFilter(TypedDict, total=False):
    """In a read, None matches everything. `since` is the API's `from`. Each time needs an offset."""

    job: AnyOf[Id]
    schedule_id: AnyOf[Id]
    external_id: AnyOf[str]
    batch_id: AnyOf[Id]
    state: AnyOf[RunState]
    cause: AnyOf[str]
    label: LabelFilter
    q: str | None
    since: str | datetime | None
    until: str | datetime | None
    finished_from: str | datetime | None
    finished_until: str | datetime | None


class Remark(TypedDict, total=False):
    note: str | None
    by: str | None


class RetryOptions(Remark, total=False):
    payload: Any


class Resolution(Remark, total=False):
    result: Any
    retry: bool
    attempt: int | None
    step: str | None


class ReportOptions(TypedDict, total=False):
    step: str | None
    result: Any
    reason: str | None
    final: bool


class HeartbeatOptions(TypedDict, total=False):
    progress: Any


class SeenRun(TypedDict, total=False):
    id: Required[Id]
    attempt: int | None


class RunResolution(TypedDict, total=False):
    id: Required[Id]
    attempt: int | None
    step: str | None
    outcome: Required[Literal["applied", "not_applied"]]
    result: Any
    retry: bool
    note: str | None


class UploadOptions(TypedDict, total=False):
    name: str | None
    format: Literal["json", "jsonl", "csv", "xlsx"] | None
    encoding: str | None
    delimiter: str | None
    sheet: str | None
    columns: str | Sequence[str] | None
    skip_rows: int | None
    trailer_rows: int | None
    hidden_rows: HiddenRows | None
    repeats: Repeats | None
    hold: bool | None
    start_at: str | datetime | None
    expect_count: int | None
    expect_total: str | int | Decimal | None
    max_failed: int | None


class Webhook(TypedDict, total=False):
    url: Required[str]
    headers: Mapping[str, str]
    format: WebhookFormat


class SubscriptionOptions(TypedDict, total=False):
    name: str | None
    owner: str | None
    job: Id | None
    schedule_id: Id | None
    webhook: Webhook | None
    email: Email | None
    listener: str | None
    signing_secret: str | None
    enabled: bool


class SubscriptionChanges(SubscriptionOptions, total=False):
    events: list[str]


class KeyOptions(TypedDict, total=False):
    role: Role
    expires_at: str | datetime | None


class AuditFilter(TypedDict, total=False):
    """`since` is the API's `from`. Each time needs an offset."""

    subject: AnyOf[Id]
    key_id: AnyOf[Id]
    since: str | datetime | None
    until: str | datetime | None


class PartnerOptions(TypedDict, total=False):
    handlers: list[str]
    suspended: bool
    email_recipients: list[str]
    requests_per_second: int | None


class PartnerChanges(PartnerOptions, total=False):
    name: str
