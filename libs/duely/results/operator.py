"""Partners, their keys, and dead letters."""

from typing import TypedDict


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
