"""Partners, their keys, the audit log, and dead letters."""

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
