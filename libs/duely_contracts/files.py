"""A job's rules for its files. The runner stores them, and the batch service follows them."""

import codecs
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from msgspec import Struct

Repeats = Literal["refuse", "skip", "allow"]

FORMATS = {
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "csv": "csv",
    "tsv": "csv",
    "xlsx": "xlsx",
    "xlsm": "xlsx",
}
MOST_COLUMNS = 16_384
LONGEST_NAME = 255
MOST_ROWS_LEFT_OUT = 1000  # by skip_rows, or by trailer_rows
# Python has these codecs, but no file is saved in them.
_NOT_CHARSETS = {"idna", "punycode", "undefined", "unicode-escape", "raw-unicode-escape", "utf-7"}


class FileRules(Struct, frozen=True, omit_defaults=True):
    hold: Literal["never", "on_warning", "always"] = "never"
    hold_for: timedelta = timedelta(days=14)
    second_approver: bool = False
    unique_by: tuple[str, ...] | None = None
    unique_for: timedelta = timedelta(days=90)
    amount: str | None = None
    currency: str | None = None
    decimal: str = "."
    # An upload may give these too, and its own win.
    repeats: Repeats = "refuse"
    columns: tuple[str, ...] | None = None
    skip_rows: int | None = None
    trailer_rows: int | None = None
    hidden_rows: Literal["run", "skip"] | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None


def check_format(name: str) -> str:
    """The format that is read for this name. Like the other checks, a ValueError gives the cause."""
    if name.lower() not in FORMATS:
        raise ValueError("must be json, jsonl, csv or xlsx")
    return FORMATS[name.lower()]


def check_encoding(name: str) -> str:
    """Python's name for it."""
    try:
        "a".encode(name)  # refuses codecs that are not for text, such as base64
        if (known := codecs.lookup(name).name) not in _NOT_CHARSETS:
            return known
    except (LookupError, ValueError):
        pass
    raise ValueError(f"{name[:50]!r} is not a known encoding, such as utf-8, utf-16 or windows-1252")


def can_delimit(mark: str) -> bool:
    return mark == "\t" or (len(mark) == 1 and mark.isprintable() and not mark.isalnum() and mark not in '" ')


def check_delimiter(mark: str) -> str:
    """The character itself."""
    mark = "\t" if mark in ("tab", "\\t") else mark
    if not can_delimit(mark):
        raise ValueError("must be `tab` or one punctuation mark other than a double quote")
    return mark


def check_sheet(name: str) -> str:
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise ValueError("must be the name of a sheet")
    return name


def check_field(name: str) -> str:
    if not name.strip() or len(name) > LONGEST_NAME or "\0" in name:
        raise ValueError(f"must be a field's name, of 1 to {LONGEST_NAME} characters")
    return name


def check_fields(names: Sequence[str], most: int = MOST_COLUMNS) -> tuple[str, ...]:
    if not 1 <= len(names) <= most:
        raise ValueError(f"must have 1 to {most:,} names")
    seen = set()
    for number, name in enumerate(names, 1):
        try:
            check_field(name)
        except ValueError as error:
            raise ValueError(f"name {number} {error}") from None
        if name in seen:
            raise ValueError(f"has {name!r} twice")
        seen.add(name)
    return tuple(names)
