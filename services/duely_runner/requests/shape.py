"""How a job's calls differ from the usual ones, as it is stored. Its URLs and its secrets are stored apart."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct

from duely.exact_json import decode
from duely_runner.requests.paths import Document


class Rule(Struct, frozen=True):
    status: int | None
    where: dict[str, Raw]
    outcome: str


class Call(Struct, frozen=True):
    method: str = "POST"
    json: Raw = Raw(b"null")
    form: dict[str, str] | None = None
    outcomes: tuple[Rule, ...] = ()


class OAuth2(Struct, frozen=True):
    token_url: str
    client_id: str
    scope: str | None


class Tls(Struct, frozen=True):
    ca: str | None
    cert: str | None


class Shape(Call, frozen=True):
    check: Call | None = None
    oauth2: OAuth2 | None = None
    tls: Tls | None = None


@lru_cache(maxsize=64)
def read_shape(text: str | None) -> Shape:
    return msgspec.json.decode(text or "{}", type=Shape)


def outcome_by_rules(rules: Sequence[Rule], status: int, body: bytes | None) -> str | None:
    """That of the first rule that matches. If one needs a body that could not be read, nobody can tell: `ambiguous`."""
    reply = Document(Raw((body or b"").removeprefix(b"\xef\xbb\xbf")))
    for rule in rules:
        if rule.status in (None, status):
            if rule.where and body is None:
                return "ambiguous"
            if all(_is_same(reply.find(path), wanted) for path, wanted in rule.where.items()):
                return rule.outcome
    return None


def _is_same(found: Raw | None, wanted: Raw) -> bool:
    try:
        return found is not None and _typed(decode(found)) == _typed(decode(wanted))
    except (ValueError, ArithmeticError, RecursionError):
        return False


def _typed(value: Any) -> Any:
    """In Python, false equals 0."""
    if isinstance(value, dict):
        return {name: _typed(one) for name, one in value.items()}
    return [_typed(one) for one in value] if isinstance(value, list) else (isinstance(value, bool), value)
