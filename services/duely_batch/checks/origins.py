"""Follows a summary's row back to the record that it names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

import msgspec
from msgspec import Raw

from duely_batch.checks.records import BadRecord
from duely_batch.formats import Record
from duely_batch.storage import chunks
from duely_batch.storage.chunks import Place, StoredChunk
from duely_batch.storage.tasks import State, Task
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "origins")

_named = sql.row_or_none("named", StoredChunk)
_members = msgspec.json.Decoder(dict[str, Raw]).decode
_name = re.compile(r"([0-9a-fA-F-]{36})/([1-9][0-9]{0,8})").fullmatch
_is_identifier = re.compile(r"0[0-9]+|\+[0-9]+|[0-9]{12,}").fullmatch
_is_number = re.compile(r"[0-9]{1,40}([.,][0-9]{1,20})?([eE]\+?[0-9]{1,2})?").fullmatch


class _Opened(NamedTuple):
    batch_id: UUID
    first_index: int
    records: list[bytes]
    tasks: list[Task]
    origins: list[Place | None]


@dataclass
class Origins:
    db: Database
    partner_id: UUID
    _last: _Opened | None = None

    async def of(self, record: Record) -> Place | None:
        """The first record that stood for this order. None if the row names a record that was left out."""
        batch_id, index = _parse(record.origin or "")
        last = self._last
        if not (last and last.batch_id == batch_id and 0 <= index - last.first_index < len(last.tasks)):
            self._last = last = await self._open(batch_id, index)
        at = index - last.first_index
        if record.again and last.tasks[at].state is not State.REVERSED:
            raise BadRecord("duely_state is again, which is only for a record that was reversed, and this one is not")
        if last.tasks[at].is_left_out:
            return None
        for name, was, now in _changed(last.records[at], record.text):
            if _is_damaged(was, now):
                raise BadRecord(
                    f"{name} was {was!r} and is now {now!r}, as when a spreadsheet takes it for a number; "
                    "correct the summary in format=xlsx instead, where every cell is text"
                )
        if record.again:  # a new order, which starts at the reversed record
            return Place(batch_id, last.first_index, index, again=True)
        return (last.origins and last.origins[at]) or Place(batch_id, last.first_index, index)

    async def _open(self, batch_id: UUID, index: int) -> _Opened:
        chunk = await _named(self.db, partner_id=self.partner_id, batch_id=batch_id, index=index)
        if chunk is None or index >= chunk.first_index + chunk.total:
            raise BadRecord(
                "duely_record names no record that is kept, so it may have been redriven since; "
                "if you know that it is to run, empty that cell"
            )
        records, origins = chunks.unpack_records(chunk.records), chunks.details_of(chunk.details).origins
        return _Opened(batch_id, chunk.first_index, records, chunks.tasks_of(chunk), origins)


def _parse(text: str) -> tuple[UUID, int]:
    with suppress(ValueError):
        if found := _name(text):
            return UUID(found[1]), int(found[2])
    raise BadRecord(f"duely_record is {text[:60]!r}, which is not as the summary gave it")


def _changed(old: bytes, new: bytes) -> Iterator[tuple[str, str, str]]:
    if old != new and old.startswith(b"{") and new.startswith(b"{"):
        before = _members(old)
        for name, value in _members(new).items():
            if name in before and before[name] != value:
                yield name, bytes(before[name]).decode().strip('"'), bytes(value).decode().strip('"')


def _is_damaged(was: str, now: str) -> bool:
    """Whether an identifier has lost its leading zeros, its plus sign or its last digits."""
    if was == now or len(was) > 40 or not (_is_identifier(was) and _is_number(now)):
        return False
    digits = str(int(was))
    if "e" in now.lower():
        return abs(Decimal(now.replace(",", ".")) - int(was)) * 100 <= int(was)
    return now in (digits, digits[:15].ljust(len(digits), "0"))
