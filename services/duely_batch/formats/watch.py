"""Refuses a table that has units, totals or notes among its records, and names the option that settles the doubt."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from msgspec import Struct

from duely_batch.formats.guesses import TOP, VALUES
from duely_batch.formats.options import Options
from duely_batch.formats.rows import Places, Row
from duely_batch.formats.shapes import (
    CODE,
    DATE,
    NUMBER,
    WORDS,
    amount,
    has_decimal_comma,
    plain_amounts,
    shape,
)

_AT_THE_END = "Remove it, or set `trailer_rows` to the number of rows to leave out at the end (0 if all are records)"
_BLOCK_ROWS, _BLOCK_BYTES, _TAIL = 250, 2**20, 10
# The columns that are added up in a table of more than one block.
_MOST_SUMS = 3

_TOTAL = (
    r"(?:grand |sub[- ]?|sous[- ])?tota(?:ls?|le|al|lt|ux)|(?:zwischen|gesamt|end)?summe|gesamt(?:betrag)?|sum|summa"
    r"|suma|somme|ergebnis|insgesamt|razem|celkem|yhteensä|i alt|toplam|итого|всего|[合小总總][計计]|합계"
)
_OF = r"amount|due|payable|payments?|paid|net|gross|value|to pay|général|general|eur|gbp|usd|chf|[sdn][eko]k|[ca][au]d"
_is_label = re.compile(rf"\W*(?:(?:{_TOTAL})(?:\W+(?:{_OF}))*|trailer|eof|end of (?:file|report))\W*", re.I).fullmatch
_says_total = re.compile(rf"\b(?:{_TOTAL})\b|:$", re.I).search
_is_firm = re.compile(r"\w+(?: [A-Z][a-z]+)+").fullmatch
_says_count = re.compile(r"\b(?:count|records|rows|lines|items|payments|number|anzahl|nombre|aantal)\b", re.I).search
_is_name = re.compile(r"amount|value|price|cost|budget|date|name|payee|account|betrag|montant|importe", re.I).fullmatch


class _Sum(Struct):
    """A column of numbers: all so far, and the group since the last that may have been a subtotal."""

    at: int
    comma: bool
    total: float = 0
    terms: int = 0
    largest: float = 0
    group: float = 0
    group_terms: int = 0
    subtotals: list[float] = []

    def rows_added_by(self, value: float) -> int:
        return self.terms if _same(value, self.total) else self.group_terms if _same(value, self.group) else 0

    def ends_groups(self, value: float) -> bool:
        """Whether it is the last of several subtotals, or a total that leaves them out."""
        if not self.subtotals or self.terms - len(self.subtotals) < 3:
            return False
        closes = self.group_terms > 1 and _same(value, self.group) and value not in self.subtotals
        return closes or _same(value, self.total - sum(self.subtotals))

    def add(self, value: float) -> None:
        if self.group_terms > 1 and _same(value, self.group):
            self.subtotals.append(value)
            self.group = self.group_terms = 0
        else:
            self.group, self.group_terms = self.group + value, self.group_terms + 1
        self.total, self.terms, self.largest = self.total + value, self.terms + 1, max(self.largest, abs(value))


def _same(value: float, total: float) -> bool:
    # A total that was rounded for show may differ from the sum of its rounded terms.
    return value != 0 and abs(value - total) < (0.025 if abs(value) >= 50 else 1e-9)


class Watch:
    """Looks among the records for units, totals, notes and a second table.

    The first and last blocks of rows are judged one row at a time. So is any other with a sign of such a row, and the
    rest are only added up, which keeps a large file fast.
    """

    def __init__(self, names: Sequence[str], options: Options, places: Places) -> None:
        self._names, self._options, self._places = names, options, places
        self._known = set(names)
        self._amount = names.index(options.amount) if options.amount in names else None
        self._waiting: list[Row] = []
        self._bytes = self._count = 0
        self._second_looks = 8
        self._spacing = 0
        self._first = self._previous = Row(0, [], [])
        self._sums: list[_Sum] = []
        # The columns that every record has filled, and each column's one shape: None if it has had several.
        self._keys = [at for at, name in enumerate(names) if name]
        self._shapes: dict[int, str | None] = dict.fromkeys(self._keys, "")

    def add(self, row: Row, size: int) -> None:
        self._waiting.append(row)
        self._bytes += size
        if len(self._waiting) > _BLOCK_ROWS or (self._bytes > _BLOCK_BYTES and len(self._waiting) > 2 * _TAIL):
            block, self._waiting, self._bytes = self._waiting[:-_TAIL], self._waiting[-_TAIL:], 0
            self._take(block, last=False)

    def finish(self) -> None:
        if self._waiting:
            self._take(self._waiting, last=True)
        first = self._first
        if self._sums and not first.returned and ("" in first.trimmed[:1] or _says_total(_label(first))):
            for column in self._sums:
                if column.terms > 3 and _same(2 * amount(first.trimmed[column.at], column.comma), column.total):
                    cause = (
                        "this is the sum of the rows below it; remove it, or set `trailer_rows` to 0 if it is a record"
                    )
                    raise self._places.fault(first.number, cause, column.at)

    def _take(self, block: list[Row], *, last: bool) -> None:
        if not self._count:
            self._start(block)
            if not last:
                self._sums = sorted(self._sums, key=lambda column: self._likeness(column.at, block))[-_MOST_SUMS:]
        if self._options.trailer_rows is not None:
            self._count += len(block)
        elif last or not self._count or not self._add_up(block):
            for at, row in enumerate(block):
                self._judge(row, block[at + 1 :] if last and len(block) - at <= _TAIL else None)

    def _start(self, block: list[Row]) -> None:
        shapes = [list(map(shape, row.trimmed)) for row in block]
        lead = len(list(takewhile(lambda kinds: not any(kind in VALUES for kind in kinds), shapes)))
        self._first, below = block[0], shapes[lead:]
        for at in self._keys if self._amount is None else [self._amount]:
            numbers = [row.trimmed[at] for row, kinds in zip(block, shapes, strict=True) if kinds[at] == NUMBER]
            if len(numbers) * 3 >= sum(bool(kinds[at]) for kinds in below) and numbers:
                self._sums.append(_Sum(at, self._options.decimal == "," or has_decimal_comma(numbers)))
        if not 0 < lead < TOP or not below or self._first.returned or self._options.skip_rows is not None:
            return
        kinds = {at: {row[at] for row in below} - {""} for at in self._keys}
        if any(kinds[at] == {CODE} == {shapes[0][at]} for at in self._keys):
            return
        for row in block[:lead]:
            for at in self._keys:
                cell = row.trimmed[at]
                sure = len(below) > 1 or lead > 1 or "" in row.trimmed or self._is_name(cell) or not cell.islower()
                if kinds[at] in ({NUMBER}, {DATE}) and shape(cell) == WORDS and sure:
                    raise self._places.fault(
                        row.number,
                        f"{cell[:40]!r} stands above a column of {kinds[at].pop()}s, so the row looks like units or a "
                        "header. Remove what is no record, or set `skip_rows` to the number of rows above the header "
                        "(with `columns`, above the first record)",
                        at,
                    )

    def _likeness(self, at: int, block: list[Row]) -> tuple[bool, bool, bool]:
        """How like a column of amounts it is."""
        cells = [row.trimmed[at] for row in block]
        return bool(_is_name(self._names[at])), not "".join(cells).isdecimal(), len(set(map(len, cells))) > 1

    def _add_up(self, block: list[Row]) -> bool:
        """False, with nothing added, if the block needs a closer look."""
        columns = list(zip(*[row.trimmed for row in block], strict=True))
        if not all(all(columns[at]) for at in self._keys):
            return False
        found = [plain_amounts(columns[column.at], column.comma) for column in self._sums]
        if block[-1].number - self._previous.number != len(block):
            apart = [row for above, row in pairwise([self._previous, *block]) if self._is_apart(above, row)]
            if any(map(self._is_foreign, apart)):
                return False
        if self._second_looks and None in found:
            self._second_looks -= 1
            return False
        if self._places.sheet is not None and not self._previous.adds_up and any(row.adds_up for row in block):
            return False
        sums = []
        for column, values in zip(self._sums, found, strict=True):
            if values is None:
                values = [amount(cell, column.comma) for cell in columns[column.at]]
            total = sum(values)
            largest = abs((min if total < 0 else max)(values, default=0))
            # A sum of all the rows above dwarfs each of them.
            if largest > 10 * column.largest:
                return False
            sums.append((column, total, len(values) - values.count(0), largest))
        for column, total, terms, largest in sums:
            column.total, column.group = column.total + total, column.group + total
            column.terms, column.group_terms = column.terms + terms, column.group_terms + terms
            column.largest = max(column.largest, largest)
        self._count, self._previous = self._count + len(block), block[-1]
        return True

    def _judge(self, row: Row, after: list[Row] | None) -> None:
        """`after` is the rest of the table, if the row is near its end."""
        values = [(column, amount(row.trimmed[column.at], column.comma)) for column in self._sums]
        if self._count and not row.returned:
            last = after is not None and all(map(self._is_note, after))
            self._check_totals(row, values, last)
            if self._is_heading(row):
                raise self._places.fault(
                    row.number,
                    f"{_label(row)[:40]!r} looks like a note or the header of a second table. {_AT_THE_END}. "
                    "If the table starts here, set `skip_rows`",
                )
            if last and self._is_note(row):
                raise self._places.fault(
                    row.number, f"{_label(row)[:40]!r} looks like a note or a total under the table. {_AT_THE_END}"
                )
        for column, value in values:
            if value:
                column.add(value)
                del column.subtotals[1000:]
        self._keys = [at for at in self._keys if row.trimmed[at]]
        for at, known in self._shapes.items():
            if known is not None and (kind := shape(row.trimmed[at])):
                self._shapes[at] = kind if known in ("", kind) else None
        if self._count:
            self._spacing = min(self._spacing or 2, row.number - self._previous.number)
        self._count, self._previous = self._count + 1, row

    def _check_totals(self, row: Row, values: list[tuple[_Sum, float]], last: bool) -> None:
        label = _label(row)
        if (row.adds_up and not self._previous.adds_up) or self._is_labelled_total(row, values, last):
            raise self._places.fault(row.number, f"{label[:40]!r} looks like a row of totals. {_AT_THE_END}")
        found = [
            (column, value, column.rows_added_by(value), last and column.ends_groups(value)) for column, value in values
        ]
        if not (found := [match for match in found if match[2] or match[3]]):
            return
        texts = [cell for cell in row.trimmed if shape(cell) == WORDS and (_says_total(cell) or _is_label(cell))]
        may_be_firm = all(_is_firm(text) and not _is_label(text) for text in texts)
        empty, misfits = sum(not row.trimmed[at] for at in self._keys), last and self._misfits(row)
        for column, value, terms, grand in found:
            of_all = _same(value, column.total)
            if (
                grand
                or (texts and (terms > 2 or not may_be_firm))
                or empty * 2 > len(self._keys)
                or (terms > 1 and (empty or misfits))
                or (terms > 2 and last and of_all)
                or (terms > 7 and of_all and abs(value) > 3 * column.largest)
            ):
                cause = f"{row.trimmed[column.at]} is the sum of rows above it, so this looks like a row of totals"
                raise self._places.fault(row.number, f"{cause}. {_AT_THE_END}", column.at)

    def _is_labelled_total(self, row: Row, values: list[tuple[_Sum, float]], last: bool) -> bool:
        """Of a row with an empty cell, whose amount may be rounded, include fees or balance the others."""
        if "" not in row.trimmed:
            return False
        label = _label(row)
        if _is_label(label) or all(row.trimmed[at] for at in self._keys):
            return bool(_is_label(label))
        if _is_label(label.rpartition(" ")[2]):
            return True
        balances = any(column.terms > 2 and _same(-value, column.total) for column, value in values)
        return last and self._count > 1 and (balances or bool(_says_total(label) and not _is_firm(label)))

    def _misfits(self, row: Row) -> list[int]:
        """The columns in which the row differs in shape from every row above."""
        return [at for at in self._keys if self._shapes[at] not in (None, shape(row.trimmed[at]))]

    def _is_foreign(self, row: Row) -> bool:
        """It has none of the numbers, dates and codes that the rows above have."""
        typed = {at: kind for at, kind in self._shapes.items() if kind and kind != WORDS}
        if any(shape(row.trimmed[at]) == kind for at, kind in typed.items()):
            return False
        cells = [
            row.trimmed[at] for at, kind in typed.items() if kind != CODE and (at in self._keys or row.trimmed[at])
        ]
        sparse = sum(map(bool, row.trimmed)) * 2 <= len(self._keys)
        return any(shape(cell) != CODE and (cell or sparse) for cell in cells)

    def _is_name(self, cell: str) -> bool:
        return bool(cell and (_is_name(cell) or cell in self._known))

    def _is_apart(self, above: Row, row: Row) -> bool:
        """Some files have an empty row after every record."""
        return row.number - above.number > (self._spacing or 1)

    def _is_alone(self, row: Row) -> bool:
        return sum(map(bool, row.trimmed)) == 1 and len(self._keys) > 2 and bool(self._sums)

    def _is_heading(self, row: Row) -> bool:
        apart = self._is_apart(self._previous, row)
        if not self._is_foreign(row):
            return apart and all(shape(cell) == WORDS for cell in row.trimmed) and any(map(self._is_name, row.trimmed))
        words = [cell for at in self._misfits(row) if shape(cell := row.trimmed[at]) == WORDS]
        if self._is_alone(row) and any(_is_name(self._names[at]) for at in self._misfits(row)):
            return True
        return apart or (len(words) > 1 and self._count > 1) or any(map(self._is_name, words))

    def _is_note(self, row: Row) -> bool:
        label = _label(row)
        if row.returned:
            return False
        if _is_label(label) or (self._is_alone(row) and self._count > 1):
            return True
        # A word in the job's amount is refused anyway, with every such row named.
        sure = self._count > 1 or any(_is_name(self._names[column.at]) for column in self._sums)
        if sure and self._amount is None and self._is_foreign(row):
            return True
        if shape(label) == NUMBER:
            return False
        counts = {str(self._count + more) for more in range(3)}
        if not (at := next((at + 1 for at, cell in enumerate(row.trimmed) if cell.lstrip("0") in counts), 0)):
            return label.endswith(":") and not _label(self._previous).endswith(":")
        above = self._previous.trimmed[at - 1]
        out_of_place = at - 1 in self._misfits(row) or (above.isdecimal() and len(above.lstrip("0")) > 5)
        if len(self._misfits(row)) > 1 or (out_of_place and label.isupper()):
            return True
        return bool(_says_count(label) or label.endswith(":")) and not _says_count(_label(self._previous))


def _label(row: Row) -> str:
    return next(filter(None, row.trimmed), "")[:200]
