"""How a job's calls differ from the usual ones, as it is stored. Its URLs and its secrets are stored apart."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Raw, Struct

from duely.exact_json import decode
from duely_runner.requests.paths import Document

# A rule's value has at most 1,000 bytes, so no spacing or escaping makes a longer one the same.
_LONGEST_COMPARED = 16_000
_STRUCTURED = re.compile(rb"\s*[{\[<]")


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


def mark_of(call: Call | None, oauth2: OAuth2 | None, templates: Mapping[str, str]) -> str | None:
    """Under another reference, key or account, an API knows nothing of an earlier call, as at another URL."""

    def asked(call: Call, client_id: str | None, headers: Mapping[str, str]) -> bytes:
        return msgspec.json.encode([call.method, call.json, call.form, client_id, headers], order="sorted")

    text = asked(call or Call(), oauth2.client_id if oauth2 else None, templates)
    return None if text == asked(Call(), None, {}) else sha256(text).hexdigest()[:8]


def outcome_by_rules(rules: Sequence[Rule], status: int, body: bytes | None) -> str | None:
    """That of the first rule that matches. If one needs a body that could not be read, nobody can tell: `ambiguous`."""
    text = (body or b"").removeprefix(b"\xef\xbb\xbf")
    reply, is_unreadable = Document(Raw(text)), body is None or (status < 300 and _is_garbled(text))
    for rule in rules:
        if rule.status in (None, status):
            if rule.where and is_unreadable:
                return "ambiguous"
            if all(_is_same(reply.find(path), wanted) for path, wanted in rule.where.items()):
                return rule.outcome
    return None


def _is_garbled(body: bytes) -> bool:
    """JSON whose connection ended early, or a proxy's page. A plain "OK" may be how an API says that all went well."""
    try:
        msgspec.json.decode(body, type=Raw)
    except (ValueError, RecursionError):
        return bool(_STRUCTURED.match(body))
    return False


def _is_same(found: Raw | None, wanted: Raw) -> bool:
    try:
        return found is not None and len(found) <= _LONGEST_COMPARED and _typed(decode(found)) == _typed(decode(wanted))
    except (ValueError, ArithmeticError, RecursionError):
        return False


def _typed(value: Any) -> Any:
    """In Python, false equals 0."""
    if isinstance(value, dict):
        return {name: _typed(one) for name, one in value.items()}
    return [_typed(one) for one in value] if isinstance(value, list) else (isinstance(value, bool), value)
