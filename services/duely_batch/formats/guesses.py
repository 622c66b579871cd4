"""Every guess about where a table's records begin, and what separates their cells.

A guess skips only a title. Otherwise it refuses the file, and names the option that settles the doubt.
"""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from duely_batch.formats.rows import Places, Row
from duely_batch.formats.shapes import (
    ADDRESS,
    CODE,
    DATE,
    NUMBER,
    WORDS,
    shape,
)

# The rows, not counting empty ones, from which a header is judged. It is among the first six.
TOP = 12
MARKS = ",;\t|"
NO_HEADER = (
    "this looks like a record, so the file seems to have no header. Add one, or name the columns with `columns`. "
    "If the header is this row or a later one, set `skip_rows` to the number of rows above it"
)
VALUES = (NUMBER, DATE, ADDRESS)
_without_digits = re.compile(r"\d+").sub


def header_index(top: Sequence[Row]) -> int:
    """Rows of one cell above the first row of several are a title."""
    return next((at for at, row in enumerate(top[:6]) if sum(map(bool, row.trimmed)) > 1), 0)


def check_header(top: Sequence[Row], places: Places) -> None:
    at = header_index(top)
    header, *rest = top[at:]
    names = list(filter(None, header.trimmed))
    if at and (not rest or NUMBER in map(shape, names)) and not _counts_up(names):
        cause = (
            "this may be a header under a title, or a record. If the file has one column, set `delimiter` to a mark "
            "that it does not hold. If it has no header, set `columns` and `skip_rows`"
        )
    elif is_record(header, rest):
        cause = NO_HEADER
    elif names[0].endswith(":") and not names[-1].endswith(":"):
        cause = "this looks like a note above the table; set `skip_rows` to the number of rows above the header"
    elif len(names) == 1 and (mark := joined_by(top, MARKS + "~^:¦")):
        cause = (
            f"each row is one cell that holds several values, separated by {mark!r}. Split them into columns, or for "
            "CSV set `delimiter`. If the table has one column, set `skip_rows` to 0"
        )
    elif len(names) == 1 and len(rest) > 1 and _is_set_apart(header, *rest[:2]):
        cause = "in a table of one column this may be a title; set `skip_rows` to the number of rows above the header"
    else:
        return
    raise places.fault(header.number, cause)


def is_record(header: Row, rest: Sequence[Row]) -> bool:
    """Taken for the header, this record would never run."""
    names = list(filter(None, header.trimmed))
    if all(shape(name) in VALUES for name in names):
        return True
    counts_up = _counts_up(names)
    for at, name in enumerate(header.trimmed):
        below = [cell for row in rest for cell in row.trimmed[at : at + 1] if cell]
        if (kind := shape(name)) in VALUES:
            alike = (not below or kind in map(shape, below)) and not counts_up
        elif kind == CODE and below:
            alike = sum(map(str.isdigit, name)) > 5 or _without_digits("", name) == _without_digits("", below[0])
        else:
            alike = len(below) > 1 and set(below) == {name}
        if alike:
            return True
    return False


def has_numbers(rows: Sequence[Row]) -> bool:
    return any(shape(cell) == NUMBER for row in rows for cell in row.trimmed)


def joined_by(rows: Sequence[Row], marks: str) -> str | None:
    """The mark between the values, if each row is a whole line of a table in one cell."""
    lines = [cell for row in rows for cell in row.trimmed if cell]
    for mark in marks if len(lines) == len(rows) else "":
        titles = len(list(takewhile(lambda line: mark not in line, lines[:5])))  # noqa: B023
        split = [line.split(mark) for line in lines[titles:]]
        if len(split) > 1 and all(len(cells) >= len(split[0]) > 1 for cells in split):
            numbers = [NUMBER in (shape(cell.strip('" ')) for cell in cells) for cells in split[:2]]
            # Such as "Last, First", which is the name of one column.
            if numbers == [False, True] or not (titles or f"{mark} " in lines[0] or shape(lines[0]) in VALUES):
                return mark
    return None


def swallows_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one row are each a row, which two stray quotes have joined."""
    mark = re.escape(delimiter)
    quoted = re.compile(rf'(?:^|(?<={mark}))"[^"{mark}][^"]*"(?={mark}|$)').sub
    rows = [
        [cell.strip() for cell in quoted("x", line.strip("\r\n")).split(delimiter)] for line in lines if line.strip()
    ]
    if width < 2 or len(rows) < 2 or any(len(cells) != width for cells in (rows[0], rows[-1])):
        return False
    ends = list(zip(rows[0], rows[-1], strict=True))
    return ('"', '"') in ends or any(shape(a) == shape(b) in (*VALUES, CODE) and '"' not in a + b for a, b in ends)


def _counts_up(names: Sequence[str]) -> bool:
    """Columns may be named for years or months."""
    numbers = [int(name) for name in names if name.isdecimal() and len(name) < 5]
    return len(numbers) > 1 and all(b == a + 1 for a, b in pairwise(numbers)) and shape(names[0]) == WORDS


def _is_set_apart(title: Row, header: Row, first: Row) -> bool:
    apart = header.number - title.number > 1 and first.number - header.number == 1
    return apart and not re.search(r"[\d@]", "".join(header.trimmed))
