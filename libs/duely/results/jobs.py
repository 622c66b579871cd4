"""A job and its settings."""

from decimal import Decimal
from typing import Any, Literal, TypedDict

from duely.results.cautions import Caution

Repeats = Literal["refuse", "skip", "allow"]
HiddenRows = Literal["run", "skip"]
OnDoubt = Literal["review", "fail"]
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
CallOutcome = Literal["success", "transient", "permanent", "declined", "pending", "ambiguous"]
CheckOutcome = Literal["applied", "not_applied", "declined", "pending", "unknown"]


class OutcomeRule(TypedDict):
    status: int | None
    where: dict[str, Any]
    outcome: CallOutcome


class CheckRule(TypedDict):
    status: int | None
    where: dict[str, Any]
    outcome: CheckOutcome


class Check(TypedDict):
    url: str
    method: Method
    json: Any
    form: dict[str, str] | None
    outcomes: list[CheckRule]


class OAuth2(TypedDict):
    token_url: str
    client_id: str
    client_secret: str
    scope: str | None


class Tls(TypedDict):
    ca: str | None
    cert: str | None
    key: str | None


class Http(TypedDict):
    url: str
    method: Method
    json: Any
    form: dict[str, str] | None
    headers: dict[str, str]
    reconcile_url: str | None
    check: Check | None
    outcomes: list[OutcomeRule]
    oauth2: OAuth2 | None
    tls: Tls | None


class PreviewedCall(TypedDict):
    method: str
    url: str
    headers: dict[str, str]
    body: str | None


class Retry(TypedDict):
    max_attempts: int
    initial_delay: str
    max_delay: str


class Wait(TypedDict):
    timeout: str
    heartbeat: str | None


class Declines(TypedDict):
    statuses: list[int]
    retry_after: list[str]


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
    on_doubt: OnDoubt
    timeout: str
    expires_after: str | None
    retry: Retry
    wait: Wait | None
    declines: Declines | None
    concurrency: int
    calls_per_second: Decimal | None
    records_per_call: int
    payload_schema: Any
    files: Files
    breaker: bool
    owner: str | None
    paused: bool
    health: JobHealth
    created_at: str
    etag: str
    warnings: list[Caution]


class JobWithSecret(Job):
    signing_secret: str
