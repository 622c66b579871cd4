"""The events inbox. Its work is bounded, because every partner's events wait behind it."""

from collections import Counter
from collections.abc import Sequence
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_bus.transport import Message
from duely_contracts.events import Event
from duely_notifier.deliveries import backlog, fan_out
from duely_platform.db.database import Database, Transaction

MOST_ROWS = 2000


class _Kind(Struct, frozen=True, gc=False):
    type: str
    partnerid: str


_read_kind = msgspec.json.Decoder(_Kind).decode


async def sift(db: Database, messages: Sequence[Message]) -> list[Message]:
    """Most events are of a type that their partner has not asked for, and only these two fields of them are read."""
    try:
        kinds = [_read_kind(message.value) for message in messages]
        named = {kind: (UUID(kind.partnerid), kind.type) for kind in set(kinds)}
    except (ValueError, msgspec.DecodeError, RecursionError):
        return list(messages)  # The inbox makes a dead letter of the one at fault.
    costs = await fan_out.costs_of_kinds(db, set(named.values()))
    wanted = {kind for kind, key in named.items() if costs[key]}
    return [message for message, kind in zip(messages, kinds, strict=True) if kind in wanted] if wanted else []


async def store(tx: Transaction, events: Sequence[Event]) -> Sequence[Event]:
    """Store the deliveries of the partners that have the fewest. The other partners' events join the backlog."""
    wanted = [(event, cost) for event, cost in zip(events, await fan_out.costs(tx, events), strict=True) if cost]
    if not wanted:
        return []
    rows: Counter[UUID] = Counter()
    for event, cost in wanted:
        rows[event.partnerid] += cost
    # An event must not overtake an earlier one of its subject.
    later = await backlog.partners_among(tx, list(rows))
    room = MOST_ROWS
    for partner_id in sorted(rows.keys() - later, key=rows.__getitem__):
        if (room := room - rows[partner_id]) < 0:
            later.add(partner_id)
    if waiting := [event for event, _ in wanted if event.partnerid in later]:
        await backlog.add(tx, waiting)
    if at_once := [event for event, _ in wanted if event.partnerid not in later]:
        await fan_out.store_deliveries(tx, at_once)
    return []
