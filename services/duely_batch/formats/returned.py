"""A summary that is uploaded again, as JSON or as a table: its records, and which of them are settled."""

import re
from collections.abc import Sequence

import msgspec
from msgspec import Raw, Struct

from duely_batch.formats.record import OURS, Record
from duely_batch.formats.rows import Places, Row
from duely_platform.formula_guard import restore
from duely_platform.json_text import check_limits

NAMES = re.compile(OURS + "(?:index|state|message|response|record|request)", re.IGNORECASE)

# Only a person writes this state, to have a reversed record paid again.
_AGAIN = "again"
_SETTLED = {"succeeded": True, "needsreview": True, "reversed": True, "failed": False, "pending": False, _AGAIN: False}
_STATE_NAMES = "succeeded, needs_review, reversed, again, failed or pending"
_without_spacing = re.compile(r"[\s_-]+").sub


class _Response(Struct, gc=False):
    success: bool | None
    duely_reversed: object = False

    @property
    def is_settled(self) -> bool:
        return self.success is not False or self.duely_reversed is True


class _Element(Struct, gc=False, forbid_unknown_fields=True):
    request: Raw
    response: _Response
    duely_record: str | None = None
    duely_state: str | None = None


_element = msgspec.json.Decoder(_Element).decode
_response = msgspec.json.Decoder(_Response).decode
_json = msgspec.json.Decoder(Raw).decode


def from_json(text: bytes, row: int | None = None) -> Record:
    """The record that this well-formed JSON is, or holds if it is a summary's. ValueError if it is past a limit."""
    if element := as_element(text):
        text, origin = bytes(element.request), (element.duely_record or "").strip()
        check_limits(text)
        if element.duely_state not in (None, _AGAIN):
            raise ValueError(f"has a {OURS}state, which can only be {_AGAIN}, to pay a reversed record again")
        again = element.duely_state == _AGAIN
        return _checked(Record(text, row, origin or None, element.response.is_settled and not again, again))
    check_limits(text)
    return Record(text, row)


def _checked(record: Record) -> Record:
    if record.again and not record.origin:
        raise ValueError(f"has the {OURS}state {_AGAIN}, so its {OURS}record must name a record that was reversed")
    return record


def as_element(text: bytes) -> _Element | None:
    try:
        return _element(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


def header_index(top: Sequence[Row], places: Places) -> int | None:
    """Where a summary's header is among a table's first rows, whatever the options say."""
    for at, row in enumerate(top):
        known = count_names(row)
        if known > 1 or (known and all(sum(map(bool, above.trimmed)) == 1 < len(row.cells) for above in top[:at])):
            return at
        if not known and any(OURS + "index" in cell and OURS + "state" in cell for cell in row.trimmed):
            raise places.fault(
                row.number, "this seems to be a summary whose columns were joined into one; download it again as xlsx"
            )
    return None


def count_names(row: Row) -> int:
    return sum(bool(NAMES.fullmatch(cell.strip())) for cell in row.cells)


def is_header(row: Row) -> bool:
    return any(map(_is_ours, row.cells))


def _is_ours(name: str) -> bool:
    return name.strip().startswith(OURS) or bool(NAMES.fullmatch(name.strip()))


class Summary:
    """A summary's table. The spaces are part of its values, whether or not an editor kept the quotes."""

    def __init__(self, header: Row, delimiter: str | None, places: Places) -> None:
        self._places = places
        self._ours: dict[str, int] = {}
        for at, cell in enumerate(header.cells):
            if _is_ours(cell) and self._ours.setdefault(cell.strip().lower().removeprefix(OURS), at) != at:
                raise places.fault(header.number, f"two columns are named {cell[:100]!r}", at)
        # A summary with no duely_record was written with commas, and has no apostrophe added after one.
        self._after_commas = "record" in self._ours or delimiter not in (",", None)
        cells = header.cells[: max(at for at, cell in enumerate(header.cells) if cell.strip()) + 1]
        # Empty for Duely's own columns.
        self.names = [self._restore(cell) if cell.strip() and not _is_ours(cell) else "" for cell in cells]
        self._columns = [(name, at) for at, name in enumerate(self.names) if name]
        if not self._columns and "request" not in self._ours:
            raise places.fault(header.number, f"the header has no names but {OURS}* ones, which are ignored")

    def record(self, row: Row) -> Record:
        ours = {name: row.cells[at].strip() for name, at in self._ours.items()}
        if "request" in ours:
            text = self._request(row)
        else:
            text = msgspec.json.encode({name: self._restore(row.cells[at]) for name, at in self._columns})
        row.returned = any(ours.values())
        origin = self._restore(ours.get("record", ""))
        again = ours.get("state", "").lower() == _AGAIN
        try:
            record = _checked(Record(text, row.number, origin or None, self._is_settled(row, ours), again))
        except ValueError as error:
            raise self._places.fault(row.number, f"this row {error}", self._ours["state"]) from None
        row.trimmed = [cell if name else "" for name, cell in zip(self.names, row.trimmed, strict=True)]
        return record

    def _restore(self, cell: str) -> str:
        return restore(cell, after_commas=self._after_commas)

    def _request(self, row: Row) -> bytes:
        at = self._ours["request"]
        text = self._restore(row.cells[at]).strip(" \t\r\n").encode()
        try:
            _json(text)
            check_limits(text)
        except (msgspec.DecodeError, RecursionError, ValueError) as error:
            raise self._places.fault(row.number, f"{OURS}request must be one JSON value: {error}", at) from None
        return text

    def _is_settled(self, row: Row, ours: dict[str, str]) -> bool:
        if state := ours.get("state"):
            if (settled := _SETTLED.get(_without_spacing("", state.lower()))) is None:
                cause = f"{OURS}state is {state[:40]!r}, and must be {_STATE_NAMES}"
                raise self._places.fault(row.number, cause, self._ours["state"])
            return settled
        try:
            return _response(self._restore(ours.get("response", ""))).is_settled
        except (msgspec.DecodeError, RecursionError):
            pass
        # Only a row that may run again has a name, so the lack of one is a doubt where nothing else gives the state.
        unnamed = "record" in ours and (row.returned or not {"state", "response", "index"} & set(ours))
        if not ours.get("record") and (unnamed or ours.get("message") or ours.get("response")):
            raise self._places.fault(
                row.number, f"this row of a summary has no {OURS}state, so it may have been paid; keep that column"
            )
        return False
