"""One sheet of an xlsx.

It is streamed, because spreadsheet libraries allocate the whole rectangle that a sheet's cells span, or give a cell
that holds an error as an empty one.
"""

import posixpath
import re
from array import array
from collections.abc import Iterator
from typing import BinaryIO

from duely_batch.formats import table, xlsx_numbers
from duely_batch.formats.faults import Unreadable, too_large
from duely_batch.formats.options import Options
from duely_batch.formats.table import MOST_COLUMNS, Row
from duely_batch.formats.text import WIDEST
from duely_batch.formats.xlsx_parts import MIB, Package

_LARGEST_SHEET = 256 * MIB
_LARGEST_STRINGS = 64 * MIB
_LARGEST_OTHER = 16 * MIB
_letters = re.compile("[A-Z]{1,3}").match
# How a character that XML cannot hold is written. Halves of surrogate pairs are left as they are.
_escapes = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_").sub


def read(file: BinaryIO, options: Options) -> Iterator[bytes]:
    book = _Book(Package(file))
    name = book.choose(options.sheet)
    return table.records(book.rows(name), f"sheet {name[:50]!r}, row", padded=True)


class _Book:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._sheets: dict[str, str] = {}
        self._visible: list[str] = []
        self._from_1904 = False
        self._kinds: list[str] = []
        # The shared strings end to end, as millions of short `str` would take several times the room.
        self._strings, self._ends = bytearray(), array("L", [0])
        paths = {}
        for link in package.elements("xl/_rels/workbook.xml.rels", MIB):
            path = posixpath.normpath(posixpath.join("/xl", link.attributes.get("Target", "")))[1:]
            paths[link.attributes.get("Id", "")] = paths[posixpath.basename(link.attributes.get("Type", ""))] = path
        for name, parent, attributes, _ in package.elements("xl/workbook.xml", _LARGEST_OTHER):
            if name == "workbookPr" and parent == "workbook":
                self._from_1904 = attributes.get("date1904") in ("1", "true")
            elif name == "sheet":
                link_id = next((value for key, value in attributes.items() if key.endswith(":id")), "")
                self._sheets[title := attributes.get("name", "")] = paths.get(link_id, "sheet")
                if attributes.get("state", "visible") == "visible":
                    self._visible.append(title)
        if "styles" in paths:
            self._read_styles(paths["styles"])
        if "sharedStrings" in paths:
            self._read_strings(paths["sharedStrings"])

    def choose(self, wanted: str | None) -> str:
        if wanted is not None:
            if wanted not in self._sheets:
                raise Unreadable(
                    f"there is no sheet {wanted[:50]!r}; set `sheet` to one of {list(self._sheets)!r:.500}"
                )
            return wanted
        paths = {self._sheets[name]: name for name in self._visible}
        filled = [name for path, name in paths.items() if self._has_values(path)]
        if not filled:
            raise Unreadable("the file is empty: no visible sheet has a value")
        if len(filled) > 1:
            raise Unreadable(f"several sheets have values; set `sheet` to one of {filled!r:.500}")
        return filled[0]

    def rows(self, sheet: str) -> Iterator[Row]:
        cells: list[str] = []
        value: str | None = None
        computed = False
        number = column = size = total = 0
        where = f"sheet {sheet[:50]!r}"
        for name, parent, attributes, text in self._package.elements(self._sheets[sheet], _LARGEST_SHEET):
            if name == "v" or (name == "t" and parent in ("is", "r")):
                value = (value or "") + text
                size += len(text)
            elif name == "f" and parent == "c":
                computed = True
            elif name == "c":
                letters = _letters(reference := attributes.get("r", ""))
                column = _column(letters[0]) if letters else column + 1
                try:
                    cell = self._cell(value, attributes, computed)
                    if cell and not len(cells) < column <= MOST_COLUMNS:
                        raise Unreadable("it is out of order or off the sheet")
                except Unreadable as cause:
                    place = reference[:12] or f"{column} after row {number}"
                    raise Unreadable(f"{where}, cell {place}: {cause}") from None
                if cell:
                    cells += [""] * (column - len(cells) - 1) + [cell]
                size += len(cell) - len(value or "")
                value, computed = None, False
            elif name == "row" and parent == "sheetData":
                number = int(given) if (given := attributes.get("r", "")[:9]).isdecimal() else number + 1
                if (total := total + size + len(cells)) > _LARGEST_SHEET:
                    raise Unreadable(f"{where}, row {number}: the sheet's text is past the limit of 256 MiB")
                if any(trimmed := [cell.strip() for cell in cells]):
                    yield Row(number, cells, trimmed)
                cells, column, size = [], 0, 0
            if size > WIDEST:
                raise too_large(f"{where}, after row {number}")

    def _cell(self, value: str | None, attributes: dict[str, str], computed: bool) -> str:
        kind = attributes.get("t", "n")
        if not value:
            if computed and (kind != "str" or value is None):
                raise Unreadable("its formula has no stored result; open the file in a spreadsheet and save it")
            return ""
        if kind == "e":
            raise Unreadable(f"it holds the error {value[:20]}")
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if kind not in ("n", "s"):
            return _unescaped(value)
        try:
            if kind == "s":
                return self._strings[self._ends[int(value)] : self._ends[int(value) + 1]].decode()
            shown = self._kinds[int(attributes.get("s", 0))] if self._kinds else ""
            return xlsx_numbers.as_text(value, shown, computed=computed, from_1904=self._from_1904)
        except (ValueError, ArithmeticError, IndexError):
            raise Unreadable(f"{value[:40]!r} does not fit the cell's type or format") from None

    def _has_values(self, path: str) -> bool:
        elements = self._package.elements(path, _LARGEST_SHEET)
        return any(element.name in ("v", "t", "f") and element.text for element in elements)

    def _read_styles(self, path: str) -> None:
        kinds = {key: xlsx_numbers.kind_of(code) for key, code in xlsx_numbers.BUILT_IN.items()}
        for _, parent, attributes, _ in self._package.elements(path, _LARGEST_OTHER):
            if parent == "numFmts":
                kinds[attributes.get("numFmtId", "")] = xlsx_numbers.kind_of(attributes.get("formatCode", ""))
            elif parent == "cellXfs":
                self._kinds.append(kinds.get(attributes.get("numFmtId", "0"), ""))

    def _read_strings(self, path: str) -> None:
        for name, parent, _, text in self._package.elements(path, _LARGEST_STRINGS):
            # Text under any other parent is a guide to pronunciation.
            if name == "t" and parent in ("si", "r"):
                self._strings += _unescaped(text).encode()
            elif name == "si":
                self._ends.append(len(self._strings))


def _unescaped(text: str) -> str:
    return _escapes(lambda found: chr(int(found[1], 16)), text)


def _column(letters: str) -> int:
    column = 0
    for letter in letters:
        column = column * 26 + ord(letter) - 64
    return column
