"""Records and their tasks, stored about a thousand to a row. A chunk holds whole calls, and travels as one message."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_batch.formats import Record
from duely_batch.storage.tasks import WITHHELD, State, Task
from duely_platform.db.sql import load_sql
from duely_platform.json_text import LARGEST

sql = load_sql(__file__, "chunks")

# A single call may pass either bound, and is then a chunk by itself.
MOST_RECORDS = 1000
_MOST_BYTES = 256 * 1024


class Place(Struct, frozen=True, array_like=True, gc=False):
    batch_id: UUID
    first_index: int  # of its chunk
    index: int
    again: bool = False  # this record was reversed, and a person has asked for it to be paid again


class Details(Struct, omit_defaults=True):
    """What else is known of a chunk's records. Each list is empty, or has an item for each record."""

    rows: list[int | None] = []
    amounts: list[str] = []
    currencies: list[str] = []
    # By the job's `unique_by`.
    keys: list[UUID] = []
    external_ids: list[str] = []
    # For a summary's row: the first record that stood for its order.
    origins: list[Place | None] = []


class Piece(NamedTuple):
    """A chunk as it is cut from a file."""

    first_index: int
    records: list[Record]
    tasks: list[Task]


class StoredTasks(Struct):
    """A chunk without its records. Read `tasks` through `tasks_of`."""

    first_index: int
    tasks: bytes
    withheld: bool
    redriven_as: int | None
    sent: bool
    sent_until: int


class DetailedTasks(StoredTasks):
    details: bytes | None


class StoredChunk(DetailedTasks):
    total: int
    records: bytes


class StoredResponses(Struct):
    redrive: int
    responses: bytes
    next_call: int | None


class Counted(Struct):
    chunks: int
    records: int


withhold_unsent = sql.one_row("withhold_unsent", Counted)
in_flight = sql.one_row("in_flight", Counted)
fill_window = sql.rows("fill_window", StoredChunk)
first_unsent = sql.row_or_none("first_unsent", StoredChunk)
containing = sql.rows("containing", StoredTasks)
next_with = sql.row_or_none("next_with", StoredChunk)
responses_from = sql.rows("responses_from", StoredResponses)

pack = msgspec.msgpack.Encoder(uuid_format="bytes").encode
unpack_records = msgspec.msgpack.Decoder(list[bytes]).decode
unpack_tasks = msgspec.msgpack.Decoder(list[Task]).decode
unpack_responses = msgspec.msgpack.Decoder(list[tuple[int, bytes]]).decode
_unpack_details = msgspec.msgpack.Decoder(Details).decode


def details_of(packed: bytes | None) -> Details:
    return _unpack_details(packed) if packed else Details()


def tasks_of(chunk: StoredTasks) -> list[Task]:
    """A stored chunk's tasks, after any stop or redrive that came since they were written."""
    tasks = unpack_tasks(chunk.tasks)
    if chunk.withheld:
        for task in tasks:
            if task.state is State.PENDING:
                task.fail_unsent(WITHHELD)
    elif (redrive := chunk.redriven_as) is not None:
        # Records that failed in one call stay in one call, which still fits a payload.
        # A pending task here was withheld.
        calls: dict[int, int] = {}
        for offset, task in enumerate(tasks):
            if task.state in (State.FAILED, State.PENDING) and not task.is_left_out:
                tasks[offset] = task.redriven(calls.setdefault(task.call, chunk.first_index + offset), redrive)
    return tasks


def cut(records: Iterable[Record], records_per_call: int) -> Iterator[Piece]:
    piece, size = Piece(1, [], []), 0
    for call, call_size in _calls(records, records_per_call):
        index = piece.first_index + len(piece.records)
        if piece.records and (len(piece.records) + len(call) > MOST_RECORDS or size + call_size > _MOST_BYTES):
            yield piece
            piece, size = Piece(index, [], []), 0
        # They share one Task, so replace a task instead of changing it.
        piece.tasks.extend([Task(index)] * len(call))
        piece.records.extend(call)
        size += call_size
    if piece.records:
        yield piece


def _calls(records: Iterable[Record], most: int) -> Iterator[tuple[list[Record], int]]:
    """Each call's records, and their size as a JSON array, which fits a payload unless it holds only one."""
    call: list[Record] = []
    size = 1
    for record in records:
        if call and (len(call) == most or size + len(record.text) + 1 > LARGEST):
            yield call, size
            call, size = [], 1
        call.append(record)
        size += len(record.text) + 1
    if call:
        yield call, size
