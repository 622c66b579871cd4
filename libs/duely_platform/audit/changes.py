"""What an audit entry says of a change: the fields that differ, and never a secret. Pure functions."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from msgspec import Raw
from pydantic import BaseModel

LONGEST_VALUE = 16 * 1024
# Secrets, and what changes with every edit.
_LEFT_OUT = ("api_key", "signing_secret", "etag", "warnings")

Fields = BaseModel | Mapping[str, Any]


class Change(NamedTuple):
    action: str  # such as schedule.edit
    subject: UUID | None
    before: str | None  # JSON
    after: str | None


def change(
    action: str, subject: UUID | None, before: Fields | None = None, after: Fields | None = None
) -> Change | None:
    """`before` alone is for what is deleted, and `after` alone for what is made or done. None if both are alike."""
    old, new = _fields(before), _fields(after)
    if before is None or after is None:
        names = [name for name, value in (old | new).items() if value is not None and value != Raw(b"null")]
    elif not (names := [name for name in old | new if _text(old.get(name)) != _text(new.get(name))]):
        return None
    shown = (None if given is None else _shown(own, names) for given, own in ((before, old), (after, new)))
    return Change(action, subject, *shown)


def _fields(given: Fields | None) -> dict[str, Any]:
    fields = given.model_dump(by_alias=True) if isinstance(given, BaseModel) else given or {}
    return {name: value for name, value in fields.items() if name not in _LEFT_OUT or value == "(changed)"}


def _shown(fields: dict[str, Any], names: list[str]) -> str:
    return _text({name: _bounded(_text(_without_query(name, fields.get(name)))) for name in names}).decode()


def _without_query(name: str, value: Any) -> Any:
    """A URL's query may hold a token. A payload is JSON text, and so is left alone."""
    if isinstance(value, dict):
        return {key: _without_query(key, one) for key, one in value.items()}
    if name.endswith("url") and isinstance(value, str) and "?" in value:
        return value.partition("?")[0] + "?(hidden)"
    return value


def _bounded(text: bytes) -> Raw | dict[str, Any]:
    return Raw(text) if len(text) <= LONGEST_VALUE else {"bytes": len(text), "sha256": sha256(text).hexdigest()}


def _text(value: Any) -> bytes:
    return msgspec.json.encode(value)
