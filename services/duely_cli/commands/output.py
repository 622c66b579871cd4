"""Results go to stdout and remarks to stderr. Control characters in users' text are escaped."""

import errno
import io
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

Item = Mapping[str, Any]
# A field's name, or a heading with a way to get its value.
Column = str | tuple[str, Callable[[Any], object]]

# Control characters, line separators, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FRACTION = re.compile(r"\.\d+Z$")
_PROSE = ("error", "response", "request", "payload", "waiting_for", "before", "after")
_LONGEST_PROSE = 60
_MOST_LEADING_ZEROS = 40
_STYLES = {
    **dict.fromkeys(("done", "succeeded", "success", "active", "applied"), "green"),
    **dict.fromkeys(
        ("waiting", "declined", "retrying", "reconciling", "paused", "suspended", "held", "slowed"), "yellow"
    ),
    **dict.fromkeys(("failed", "reversed", "down"), "red"),
    "needs_review": "bold magenta",
}


def _digits(number: Decimal) -> msgspec.Raw:
    # `str` would write the amount 0.00000001 as 1E-8.
    return msgspec.Raw(f"{number:f}" if -_MOST_LEADING_ZEROS < number.adjusted() < 0 else str(number))


_encode = msgspec.json.Encoder(decimal_format=_digits).encode


def write_utf8() -> None:
    """Ignores the locale: a name that the locale cannot encode must not stop a command that has already acted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def drop_unwritable() -> None:
    """Discards output that stdout refuses. Python would try to flush that output at exit, and then exit with 120."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def plain(text: str) -> str:
    """The text, with each unsafe character written as a JSON escape."""
    return _UNSAFE.sub(lambda found: json.dumps(found[0])[1:-1].replace("\x7f", r"\u007f"), text)


def as_json(value: object) -> str:
    return "\n".join(map(plain, msgspec.json.format(_encode(value)).decode().split("\n")))


def as_json_line(value: object) -> str:
    return _encode(value).decode()


def print_json(value: object) -> None:
    print(as_json(value), flush=True)


def print_json_array(items: Iterable[Item]) -> int:
    """Prints one item at a time, so that a list of any length takes no memory. Returns the number of items."""
    count = 0
    for count, item in enumerate(items, 1):
        print("," if count > 1 else "[", as_json(item), sep="\n", end="")
    print("\n]" if count else "[]", flush=True)
    return count


def print_fields(item: Item) -> None:
    """A line for each field that has a value."""
    shown = {
        name: value
        for name, value in item.items()
        if value is not None and value != [] and (name, value) != ("labels", {})
    }
    width = max(map(len, shown))
    console = _console()
    for name, value in shown.items():
        # Quotes tell the payload "1" from the payload 1.
        text = _cell(name, _encode(value).decode() if name in ("payload", "result", "progress") else value)
        console.print(Text.assemble((name.ljust(width), "bold"), "  ", text))


def print_table(items: Sequence[Item], columns: Sequence[Column]) -> None:
    """One line for each item, however narrow the terminal, so that an id can always be copied whole."""
    console = _console()
    names = [column if isinstance(column, str) else column[0] for column in columns]
    rows = [[Text(name.upper(), "bold") for name in names]]
    for item in items:
        values = [item.get(column) if isinstance(column, str) else column[1](item) for column in columns]
        rows.append([_cell(name, value) for name, value in zip(names, values, strict=True)])
        for name, cell in zip(names, rows[-1], strict=True):
            if name in _PROSE and console.is_terminal:
                cell.truncate(_LONGEST_PROSE, overflow="ellipsis")
    widths = [max(cell_len(cell.plain) for cell in cells) for cells in zip(*rows, strict=True)]
    for row in rows:
        for cell, width in zip(row[:-1], widths, strict=False):
            cell.pad_right(width - cell_len(cell.plain))
        console.print(Text("  ").join(row))


def remark(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _cell(name: str, value: object) -> Text:
    if value is None or value == [] or (name, value) == ("labels", {}):
        return Text("-", "dim")
    if isinstance(value, bool):
        return Text("yes" if value else "no")
    text = value if isinstance(value, str) else _encode(value).decode()
    # A nominal time identifies an occurrence, so it is shown exactly.
    if (name == "at" or name.endswith("_at")) and name != "nominal_at":
        text = _FRACTION.sub("Z", text)
    return Text(plain(text), _STYLES.get(text, "") if name in ("state", "outcome") else "")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with no message, although the command may have acted."""
        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))


def _console() -> Console:
    return _Console(soft_wrap=True, markup=False, highlight=False, emoji=False)
