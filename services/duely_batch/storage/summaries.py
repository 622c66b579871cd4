"""The stored summary, which is JSON with one record to a line, and the other forms that are read from it.

A stored summary never changes, so whatever is read from one belongs to one revision.
"""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator
from functools import partial
from typing import BinaryIO, Literal
from uuid import UUID

import msgspec
from msgspec import Raw, Struct

from duely_batch import formats
from duely_batch.batches.store import ENDED, StoredBatch
from duely_batch.storage import responses
from duely_batch.storage.records import Entry

Format = Literal["json", "jsonl", "csv", "xlsx"]

MEDIA_TYPES = {
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

_OPENING, _CLOSING = b'{"records":[', b"\n]}\n"
_RECORD = b'{"request":%b,"response":%b}'
# A failed row names its record, so that it can be sent again without running beside a redrive.
_FAILED = b'{"request":%b,"response":%b,"duely_record":"%b"}'
_BLOCK = 128 * 1024


class _Line(Struct, gc=False):
    request: Raw
    response: Raw


_decode = msgspec.json.Decoder(_Line).decode


async def write(entries: AsyncIterator[list[Entry]]) -> AsyncIterator[bytes]:
    yield _OPENING
    separator = b"\n"
    async for some in entries:
        # JSON has a bare line break only between its tokens, and no bare NUL, so no value changes.
        lines = b"\0".join([_RECORD % entry[2:4] for entry in some]).translate(None, b"\r\n")
        yield separator + lines.replace(b"\0", b",\n")
        separator = b",\n"
    yield _CLOSING


def convert(
    batch: StoredBatch,
    open_stored: Callable[[], BinaryIO],
    format: Format,
    states: Collection[str] | None,
    delimiter: str | None,
) -> Iterator[bytes]:
    """Blocks, so it is iterated in a thread. Raises Unreadable before the first block if a sheet cannot hold it."""
    records = partial(_read, batch.id, open_stored, states)
    if format == "xlsx":
        return _in_blocks(formats.xlsx_summary(records))
    if format == "csv":
        return _in_blocks(formats.csv_summary(records, delimiter or batch.delimiter or ","))
    lines = (_line(*record[2:]) for record in records())
    return _in_blocks(_as_json(lines) if format == "json" else (line + b"\n" for line in lines))


def is_stored_whole(batch: StoredBatch) -> bool:
    """Whether its JSON summary can be sent as it is stored, with no failed row to name."""
    return batch.state in ENDED and not batch.failed


def _line(request: bytes, response: bytes, name: str) -> bytes:
    return _FAILED % (request, response, name.encode()) if name else _RECORD % (request, response)


def _read(
    batch_id: UUID, open_stored: Callable[[], BinaryIO], wanted: Collection[str] | None
) -> Iterator[tuple[int, str, bytes, bytes, str]]:
    with open_stored() as file:
        for index, line in enumerate(file):
            if line.startswith(b'{"request":'):
                record = _decode(line.rstrip(b",\n"))
                response = bytes(record.response)
                state = responses.state_of(response)
                has_failed = state in ("failed", "reversed")
                if not wanted or ("failed" if has_failed else state) in wanted:
                    name = f"{batch_id}/{index}" if has_failed else ""
                    yield index, state, bytes(record.request), response, name


def _as_json(lines: Iterable[bytes]) -> Iterator[bytes]:
    yield _OPENING
    for number, line in enumerate(lines):
        yield (b",\n" if number else b"\n") + line
    yield _CLOSING


def _in_blocks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each block costs a trip to a thread."""
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= _BLOCK:
            yield bytes(block)
            block.clear()
    yield bytes(block)
