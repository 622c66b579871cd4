"""Rows of cells, from CSV or a sheet, as objects of strings under the header's names."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, dropwhile, islice

import msgspec
from msgspec.structs import replace

from duely_batch.formats import guesses, returned
from duely_batch.formats.faults import Unreadable, too_large
from duely_batch.formats.options import Options
from duely_batch.formats.record import Findings, Record
from duely_batch.formats.rows import Places, Row, letters
from duely_batch.formats.watch import Watch
from duely_platform.json_text import LARGEST

_LARGEST_TRAILER = 32 * 1024 * 1024
_NOTES = "For notes above or below the table, set `skip_rows` or `trailer_rows`"


def records(rows: Iterator[Row], options: Options, findings: Findings, places: Places) -> Iterator[Record]:
    top = list(islice(rows, guesses.TOP))
    summary = None
    if (at := returned.header_index(top, places)) is not None:
        header, rows = top[at], chain(top[at + 1 :], rows)
    else:
        header, rows = _header(chain(top, rows), options, places)
    names = header.trimmed
    if returned.is_header(header):
        summary = returned.Summary(header, findings.delimiter, places)
        names = summary.names
        # Only the rows that someone has added to a summary are in doubt.
        options = replace(options, trailer_rows=0 if options.trailer_rows == 0 else None)
    else:
        while not names[-1]:
            names = names[:-1]
    _check_names(header, names, places)
    findings.columns = [name for name in names if name] or None
    if options.hidden_rows == "skip":
        rows = (row for row in rows if not row.hidden)
    if options.trailer_rows:
        rows = _without_last(rows, options.trailer_rows, places)

    watch = Watch(names, options, places)
    width, encode = len(names), msgspec.json.Encoder().encode
    nameless = [at for at, name in enumerate(names) if not name and not (summary and header.trimmed[at])]
    has_blanks, first_name, record = "" in names, header.trimmed[0], None
    for row in rows:
        cells = row.trimmed
        # Files that were joined each bring a byte-order mark, which also hides the first name's quotes.
        if (cells[0] == first_name or "\ufeff" in cells[0]) and _repeats(cells, header):
            raise places.fault(row.number, "the header is repeated; send one table in a file")
        if len(cells) != width or nameless:
            try:
                cells = _fit(row, header, width, nameless, places)
            except Unreadable:
                # A total above a note must be named first, or `trailer_rows` would be set to leave out only the note.
                watch.finish()
                raise
        if summary:
            record = summary.record(row)
        else:
            values = dict(zip(names, cells))  # noqa: B905
            if has_blanks:
                del values[""]
            record = Record(encode(values), row.number)
        if (size := len(record.text)) > LARGEST:
            raise too_large(places.of(row.number))
        if (row.fault or row.hidden or row.rounded) and not record.settled:
            _check_cells(row, names, options, findings, places)
        row.cells = row.trimmed
        watch.add(row, size + width)
        yield record
    if record is None:
        left_out = options.trailer_rows or options.hidden_rows == "skip"
        cause = "`trailer_rows` or `hidden_rows` leaves no rows" if left_out else "the file has a header but no rows"
        raise places.fault(max(header.number, 1), cause)
    watch.finish()


def _header(rows: Iterator[Row], options: Options, places: Places) -> tuple[Row, Iterator[Row]]:
    """The header, and the rows below it. One that `columns` gives is row 0."""
    top = list(islice(dropwhile(lambda row: row.number <= (options.skip_rows or 0), rows), guesses.TOP))
    if not top:
        raise Unreadable("the file has no rows after `skip_rows`" if options.skip_rows else "the file is empty")
    if options.columns:
        names = list(options.columns)
        has_header = [cell.lower() for cell in top[0].trimmed if cell] == [name.lower() for name in names]
        return Row(0, names, names), chain(top[has_header:], rows)
    at = 0
    if options.skip_rows is None:
        guesses.check_header(top, places)
        at = guesses.header_index(top)
    return Row(top[at].number, top[at].cells, [name.strip() for name in top[at].cells], fault=top[at].fault), chain(
        top[at + 1 :], rows
    )


def _check_names(header: Row, names: list[str], places: Places) -> None:
    if header.fault:
        raise places.fault(header.number, header.fault[1], header.fault[0])
    seen: dict[str, int] = {}
    for at, name in enumerate(names):
        if name and seen.setdefault(name, at) != at:
            cause = f"columns {letters(seen[name])} and {letters(at)} are both named {name[:100]!r}"
            raise places.fault(header.number, f"{cause}. If this is not the header, set `skip_rows` or `columns`")


def _repeats(cells: list[str], header: Row) -> bool:
    return [cells[0].strip('\ufeff" '), *filter(None, cells[1:])] == [
        header.trimmed[0],
        *filter(None, header.trimmed[1:]),
    ]


def _without_last(rows: Iterator[Row], count: int, places: Places) -> Iterator[Row]:
    waiting: deque[tuple[Row, int]] = deque()
    total = 0
    for row in rows:
        waiting.append((row, size := len("".join(row.cells)) + 64 * len(row.cells)))
        if (total := total + size) > _LARGEST_TRAILER:
            raise places.fault(row.number, f"{count} such rows are past the limit of 32 MiB for `trailer_rows`")
        if len(waiting) > count:
            row, size = waiting.popleft()
            total -= size
            yield row


def _fit(row: Row, header: Row, width: int, nameless: list[int], places: Places) -> list[str]:
    """Give the row the header's width. A sheet leaves out empty cells, but a short line of CSV has lost some."""
    count = len(row.cells)
    named = f"the header in row {header.number}" if header.number else "`columns`"
    stray = next((at for at in chain(nameless, range(width, count)) if at < count and row.trimmed[at]), None)
    if places.sheet is None and (count < width or (stray or 0) >= width):
        cause = f"the row has {count} cells, but {named} has {width}; check the quotes and `delimiter`"
        raise places.fault(row.number, f"{cause}. {_NOTES}")
    if stray is not None:
        raise places.fault(row.number, f"{row.trimmed[stray][:40]!r} has no name in {named}. {_NOTES}", stray)
    padding = [""] * (width - count)
    row.cells, row.trimmed = row.cells[:width] + padding, row.trimmed[:width] + padding
    return row.trimmed


def _check_cells(row: Row, names: list[str], options: Options, findings: Findings, places: Places) -> None:
    if row.hidden and options.hidden_rows is None:
        raise places.fault(row.number, "the row is hidden, perhaps by a filter; set `hidden_rows` to run or skip")
    if row.fault:
        raise places.fault(row.number, row.fault[1], row.fault[0])
    for at in row.rounded or ():
        cause = f"the cell holds {row.trimmed[at]}, which has more digits than its format shows"
        if names[at] == options.amount:
            raise places.fault(row.number, f"{cause}; round the amount, such as with ROUND, or show every digit", at)
        if names[at] and "hidden_digits" not in findings.warnings:
            findings.warnings["hidden_digits"] = (
                f"In {places.of(row.number, at)}, {cause}. Every digit is sent, for this cell and any like it."
            )
