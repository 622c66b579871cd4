"""How much money runs are for, read exactly from their payloads."""

from collections.abc import Iterable
from decimal import Context, Decimal, Inexact
from uuid import UUID

import msgspec
from msgspec import Raw, Struct
from pydantic import BaseModel, Field

from duely_contracts.amounts import amount_of
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "amounts")

# An amount has at most 30 digits on each side of its mark, so no sum of them is rounded.
_add = Context(prec=100, traps=[Inexact]).add
_members = msgspec.json.Decoder(dict[str, Raw]).decode
_records = msgspec.json.Decoder(list[dict[str, Raw]]).decode
_string = msgspec.json.Decoder(str).decode
_LONGEST_CURRENCY = 20

Sums = dict[str, Decimal]  # by currency, which may be empty


class Amount(BaseModel):
    currency: str | None
    total: str = Field(description="In decimal text.")


class MoneyFields(Struct):
    """A job, with the fields that its `files` name."""

    id: UUID
    name: str
    amount: str | None
    currency: str | None
    decimal: str | None


_fields = sql.rows("fields", MoneyFields)


async def fields_of(db: Database | Transaction, job_ids: Iterable[UUID]) -> dict[UUID, MoneyFields]:
    return {job.id: job for job in await _fields(db, ids=list(set(job_ids)))}


def of_payload(payload: str | None, has_records: bool, job: MoneyFields) -> Sums:
    """Empty unless each of its records has an amount: a part must not pass for the whole."""
    try:
        records = _records(payload or "") if has_records else [_members(payload or "")]
    except (ValueError, msgspec.DecodeError):
        return {}
    sums: Sums = {}
    for record in records:
        raw = bytes(record.get(job.amount or "amount", b""))
        decimal = (job.decimal or ".") if raw.startswith(b'"') else "."
        # A sheet's number is text with a point, whatever the job's mark.
        if (amount := amount_of(_text(raw), decimal, may_be_number=True)) is None:
            return {}
        currency = _text(bytes(record.get(job.currency or "currency", b"")))
        add_to(sums, {currency.upper()[:_LONGEST_CURRENCY]: amount})
    return sums


def add_to(sums: Sums, more: Sums) -> None:
    for currency, amount in more.items():
        sums[currency] = _add(sums.get(currency, 0), amount)


def shown(sums: Sums) -> list[Amount]:
    return [Amount(currency=currency or None, total=f"{total:f}") for currency, total in sorted(sums.items())]


def _text(raw: bytes) -> str:
    try:
        return _string(raw).strip() if raw.startswith(b'"') else "" if raw[:1] in b"{[ntf" else raw.decode()
    except (ValueError, msgspec.DecodeError):  # half of a surrogate pair
        return ""
