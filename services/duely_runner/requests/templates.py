"""`{{name}}`: substitution and nothing else. Each value is escaped for its place, and is never read as a template."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote, quote_plus

import msgspec
from msgspec import Raw

from duely_outbound.given_headers import HIDDEN
from duely_runner.requests.paths import Document

NAMES = (
    *("type", "run_id", "idempotency_key", "job", "attempt", "try", "deadline", "schedule_id", "external_id", "labels"),
    *("nominal_at", "timezone", "local_date", "previous_nominal_at", "due_at", "batch_id", "index", "payload"),
)
MOST_TEXT = 4 * 1024 * 1024  # that one request's values may add up to

_BRACES = '"{{"'  # as a name, it stands for those two characters
# Possessive, or a row of spaces would take cubic time.
_PLACEHOLDER = re.compile(r"""\{\{\s*+("\{\{"|(?:\s*+[^{}\s]++)*+)\s*+\}\}""")
_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"(\s*:)?')
_ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")
_NOT_IN_A_HEADER = re.compile(r"[^ -~]+")


class Unsendable(ValueError):
    """This run's values do not make a request."""


def names_in(template: str) -> list[str]:
    """A ValueError if it is not a template."""
    if "{{" in _PLACEHOLDER.sub("", template):
        raise ValueError('has a {{ that is not closed; to send those two characters, write {{"{{"}}')
    names = [name for name in _PLACEHOLDER.findall(template) if name != _BRACES]
    for name in names:
        root, dot, rest = name.partition(".")
        if root not in NAMES or (dot and not (rest and root in ("payload", "labels"))):
            known = ", ".join(NAMES)
            raise ValueError(f"{{{{{name[:100]}}}}} is unknown; use one of {known}, or payload.FIELD or labels.KEY")
    return names


def check_url(template: str) -> str:
    origin = _ORIGIN.match(template)
    if "{{" in (origin[0] if origin else template) + _PLACEHOLDER.sub("{{", template).partition("#")[2]:
        raise ValueError("may have {{…}} only in its path and query")
    names_in(template)
    return template


def strings_in(json: str) -> Iterator[str]:
    for found in _JSON_STRING.finditer(json):
        text = msgspec.json.decode(found[0].rstrip(": \t\r\n"), type=str)
        if found[1] and "{{" in text:
            raise ValueError("may have {{…}} in values, but not in names")
        yield text


def own_words(template: str) -> list[str]:
    return _PLACEHOLDER.split(template)[::2]


def without_text(template: str) -> str:
    """A header's template with its own words hidden, as they may be a secret."""
    parts = _PLACEHOLDER.split(template)
    hidden = [HIDDEN if any(map(str.isalnum, text)) else text for text in parts[::2]]
    return "".join(text + (name and f"{{{{{name}}}}}") for text, name in zip(hidden, [*parts[1::2], ""], strict=True))


class Filler:
    """Fills the templates of one request."""

    def __init__(self, values: dict[str, Raw]) -> None:
        self._values = Document(values)
        self._room = MOST_TEXT

    def url(self, template: str) -> str:
        # Marked, to see which parts of the path come from a value.
        filled = self._fill(template, lambda text: "\0" + quote(text, safe=""))
        for part in filled.partition("?")[0].split("/"):
            if "\0" in part and part.replace("\0", "") in ("", ".", ".."):
                raise Unsendable("a value in the URL's path is empty, . or .., and so would name another path")
        return filled.replace("\0", "")

    def header(self, template: str) -> str:
        return self._fill(template, lambda text: _NOT_IN_A_HEADER.sub(lambda found: quote(found[0]), text))

    def form(self, fields: dict[str, str]) -> bytes:
        return "&".join(
            f"{quote_plus(name)}={quote_plus(self._fill(one, str))}" for name, one in fields.items()
        ).encode()

    def json(self, template: str) -> bytes:
        return _JSON_STRING.sub(self._json_string, template).encode()

    def _json_string(self, found: re.Match[str]) -> str:
        if found[1] or "{{" not in (text := msgspec.json.decode(found[0], type=str)):
            return found[0]
        if (alone := _PLACEHOLDER.fullmatch(text)) and alone[1] != _BRACES:
            return str(self._value(alone[1]), "utf-8")
        return msgspec.json.encode(self._fill(text, str)).decode()

    def _fill(self, template: str, escape: Callable[[str], str]) -> str:
        return _PLACEHOLDER.sub(lambda found: escape("{{" if found[1] == _BRACES else self._text(found[1])), template)

    def _text(self, name: str) -> str:
        text = str(self._value(name), "utf-8")
        if text == "null":
            raise Unsendable(f"{{{{{name}}}}} is null")
        try:
            return msgspec.json.decode(text, type=str) if text.startswith('"') else text
        except msgspec.DecodeError:
            raise Unsendable(f"{{{{{name}}}}} is not valid Unicode") from None

    def _value(self, name: str) -> Raw:
        if (value := self._values.find(name)) is None:
            raise Unsendable(f"{{{{{name}}}}} has no value")
        self._room -= len(value)
        if self._room < 0:
            raise Unsendable("its values add up to more than 4 MiB")
        return value
