"""Runs' events in the outbox. Those of one type, partner and time share an envelope until they are published.

Without Kafka, a pack that no subscription wants is never taken apart.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from uuid import UUID

import msgspec
from msgspec import Raw, Struct

from duely_contracts.events import EventData, name_of
from duely_contracts.ids import derive_text

# In place of a message's key, which is otherwise an id.
KEY = b"pack"
_BYTES = 256 * 1024


class _Pack(Struct):
    type: str
    partnerid: UUID
    time: datetime
    runs: list[Raw]  # each an EventData


class _Head(Struct, gc=False):
    run_id: str
    sequence: int


_read_pack = msgspec.json.Decoder(_Pack).decode
_read_head = msgspec.json.Decoder(_Head).decode


def packed(events: Iterable[tuple[tuple[str, UUID, datetime], EventData]]) -> Iterator[tuple[bytes, bytes]]:
    """Takes each event's type, partner and time, and its data. Gives keys and values, in the same order."""
    for (type, partner_id, time), own in groupby(events, itemgetter(0)):
        yield from _packs({"type": type, "partnerid": partner_id, "time": time}, [data for _, data in own])


def _packs(envelope: dict[str, object], runs: list[EventData]) -> Iterator[tuple[bytes, bytes]]:
    if len(value := msgspec.json.encode(envelope | {"runs": runs})) <= _BYTES or len(runs) == 1:
        yield KEY, value
    else:
        yield from _packs(envelope, runs[: len(runs) // 2])
        yield from _packs(envelope, runs[len(runs) // 2 :])


def unpacked(value: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The key and value of each event, as `new_event` would give them."""
    pack = _read_pack(value)
    type, time, partner_id = map(msgspec.json.encode, (pack.type, pack.time, pack.partnerid))
    form = (
        b'{"specversion":"1.0","id":"%%s","source":"/duely","type":%s,"subject":"%%s","time":%s,'
        b'"datacontenttype":"application/json","partnerid":%s,"data":%%s}' % (type, time, partner_id)
    )
    for data in pack.runs:
        head = _read_head(data)
        id_, subject = derive_text(head.run_id, name_of(head.sequence, pack.time)), head.run_id.encode()
        yield subject, form % (id_.encode(), subject, data)
