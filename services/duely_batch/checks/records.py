"""Checks each record against its job's rules, and adds up the amounts. No I/O."""

import hashlib
from dataclasses import dataclass, field
from decimal import Decimal
from uuid import UUID

import msgspec
from msgspec import Raw

from duely_batch.batches.totals import Totals
from duely_batch.formats import Record, Unreadable
from duely_batch.formats.effort import checkpoint
from duely_batch.storage.chunks import Details, Piece
from duely_contracts.amounts import amount_of
from duely_contracts.files import FileRules
from duely_contracts.payload_schema import PayloadSchema
from duely_platform.error_text import storable

MOST_NAMED = 100
MOST_CURRENCIES = 200
_LONGEST_CURRENCY = 20
_LONGEST_EXTERNAL_ID = 255
_FOOTER = "; if the last row is a note and no record, set `trailer_rows`"

_members = msgspec.json.Decoder(dict[str, Raw]).decode
_string = msgspec.json.Decoder(str).decode


class BadRecord(Exception):
    pass


@dataclass
class Checks:
    job_id: UUID
    rules: FileRules
    schema: PayloadSchema | None
    is_sheet: bool
    totals: Totals = field(default_factory=Totals)
    faults: list[str] = field(default_factory=list)
    _first_bad: int = 0

    def details(self, piece: Piece) -> Details:
        """Bad records are noted, so that one error can name many. Raises Unreadable once there are enough."""
        details = Details(rows=[record.row for record in piece.records] if piece.records[0].row else [])
        if self.schema or self.rules.amount or self.rules.unique_by:
            for index, record in enumerate(piece.records, piece.first_index):
                checkpoint()
                try:
                    self._check(record, details)
                except BadRecord as fault:
                    self.note(record, index, str(fault))
        return details

    def note(self, record: Record, index: int, cause: str) -> None:
        if len(self.faults) == MOST_NAMED:
            raise Unreadable("; ".join([*self.faults, "and more"]))
        self._first_bad = self._first_bad or index
        self.faults.append(f"{f'row {record.row}' if record.row else f'record {index}'}: {cause[:300]}")

    def finish(self, count: int, expect_count: int | None, expect_total: str | None) -> None:
        """Raises Unreadable if the file is not to run."""
        if self.faults:
            is_footer = self._first_bad == count > 1 and self.faults[0].startswith("row")
            raise Unreadable("; ".join(self.faults) + (_FOOTER if is_footer else ""))
        if expect_count not in (None, count):
            self.faults.append(f"expect_count is {expect_count}, but the file has {count} records")
        if expect_total is not None and Decimal(expect_total) != (total := self.totals.of_all_currencies()):
            self.faults.append(f"expect_total is {expect_total}, but the file's amounts add up to {total:f}")
        if self.faults:
            raise Unreadable("; ".join(self.faults))

    def _check(self, record: Record, details: Details) -> None:
        rules = self.rules
        if self.schema and not record.settled and (cause := self.schema.fault(record.text)):
            raise BadRecord(cause)
        if not (rules.amount or rules.unique_by):
            return
        if not record.text.startswith(b"{"):
            raise BadRecord("the record is not an object, so it lacks the fields that the job's `files` name")
        values = _members(record.text)
        if rules.amount:
            amount, currency = self._amount(values, rules.amount), self._currency(values)
            self.totals.add(currency, amount, "total")
            if record.settled:
                self.totals.add(currency, amount, "duplicates")
            details.amounts.append(str(amount))
            details.currencies.append(currency)
        if rules.unique_by:
            parts = [_text(values, name) for name in rules.unique_by]
            # A spreadsheet saves 10.50 as 10.5.
            same = [_figure(amount) if name == rules.amount else parts[at] for at, name in enumerate(rules.unique_by)]
            digest = hashlib.blake2b(msgspec.json.encode(same), digest_size=16, key=self.job_id.bytes).digest()
            details.keys.append(UUID(bytes=digest))
            details.external_ids.append(storable("/".join(parts), _LONGEST_EXTERNAL_ID))

    def _amount(self, values: dict[str, Raw], name: str) -> Decimal:
        text = _text(values, name)
        decimal = self.rules.decimal if bytes(values[name]).startswith(b'"') else "."
        amount = amount_of(text, decimal, may_be_number=self.is_sheet)
        if amount is None:
            raise BadRecord(f"{name} is {text[:40]!r}, which is not an amount such as 1234{decimal}50")
        return amount

    def _currency(self, values: dict[str, Raw]) -> str:
        if (name := self.rules.currency) is None:
            return ""
        currency = _text(values, name).upper()
        if len(currency) > _LONGEST_CURRENCY or not currency.isprintable():
            raise BadRecord(f"{name} is {currency[:40]!r}, which is not a currency such as EUR")
        if currency not in self.totals.sums and len(self.totals.sums) == MOST_CURRENCIES:
            raise BadRecord(f"{name} has more than the limit of {MOST_CURRENCIES} different currencies")
        return currency


def _figure(amount: Decimal) -> str:
    text = f"{amount:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _text(values: dict[str, Raw], name: str) -> str:
    """A number is its digits, so 17 and "17" are one value."""
    if name not in values:
        raise BadRecord(f"there is no field {name!r}; the fields are {', '.join(list(values)[:10])[:150]}")
    raw = bytes(values[name])
    text = _string(raw).strip() if raw.startswith(b'"') else "" if raw == b"null" else raw.decode()
    if not text:
        raise BadRecord(f"{name} is empty")
    if raw.startswith((b"{", b"[")):
        raise BadRecord(f"{name} must be text or a number")
    return text
