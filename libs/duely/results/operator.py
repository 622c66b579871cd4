"""Partners, their keys, the audit log, dead letters, and recoveries."""

from typing import Any, Literal, TypedDict

Role = Literal["read", "report", "approve", "operate", "admin"]


class Partner(TypedDict):
    id: str
    name: str
    handlers: list[str]
    suspended: bool
    email_recipients: list[str]
    requests_per_second: int | None
    created_at: str
    closed_at: str | None


class Me(Partner):
    role: Role
    key_id: str
    key_name: str | None
    key_expires_at: str | None
    recovery: Literal["normal", "held"]


class CreatedPartner(Partner):
    api_key: str


class Key(TypedDict):
    id: str
    name: str | None
    role: Role
    last_four: str
    created_at: str
    expires_at: str | None
    revoked_at: str | None


class CreatedKey(Key):
    api_key: str


class AuditEntry(TypedDict):
    id: str
    at: str
    action: str
    subject: str | None
    key_id: str | None
    key_name: str | None
    request_id: str | None
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class DeadLetter(TypedDict):
    id: str
    queue: str
    topic: str
    key: str
    message: str
    error: str
    created_at: str


class RecoveryFinding(TypedDict):
    id: str
    service: str
    cause: Literal["behind", "declared", "copied", "empty_kafka", "other_kafka", "dropped_messages"]
    message: str
    since: str
    until: str
    proves_loss: bool
    resumed_at: str | None
    nothing_lost: bool


class ThingToDo(TypedDict):
    service: str
    code: str
    message: str
    count: int
    subjects: list[str]


class Recovery(TypedDict):
    state: Literal["normal", "held"]
    services: list[str]
    since: str | None
    until: str | None
    runs_in_doubt: int | None
    waiting_for: list[str]
    findings: list[RecoveryFinding]
    to_do: list[ThingToDo]
