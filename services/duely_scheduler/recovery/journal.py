"""Sends each changed schedule to the `schedules` topic, whole, so that a restored scheduler can read it back.

A cycle that simply fires is left out, since its activation tells all. So a burst sends nothing more.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import datetime
from uuid import UUID

import msgspec
from fastapi import Response
from msgspec import Raw, Struct
from pydantic import BaseModel

from duely_bus import outbox
from duely_bus.transport import LARGEST_MESSAGE
from duely_contracts.journal import Journal
from duely_contracts.topics import SCHEDULES
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.idempotency import Creation
from duely_scheduler.cycles.locked_schedule import LockedSchedule, Skip
from duely_scheduler.cycles.plan import Cycle
from duely_scheduler.cycles.times import TICK
from duely_scheduler.schedules.models import SavedSchedule, Schedules
from duely_scheduler.schedules.row import StoredSchedule

sql = load_sql(__file__, "journal")

_MESSAGE_BYTES = 256 * 1024
_LARGEST_ENTRY = LARGEST_MESSAGE - 1000


class Saved(Struct, tag="saved", omit_defaults=True, gc=False):
    """`at` is the plan's `journalled_at`, which a new schedule lacks."""

    row: StoredSchedule
    at: datetime | None = None
    cycles: list[Cycle] = []
    skips: list[Skip] = []  # those that were recorded with this change
    own_payloads: dict[str, str | None] = {}  # those that this change set or took away, by cycle

    @property
    def id(self) -> UUID:
        return self.row.id


class TooLarge(Struct, tag="too_large"):
    id: UUID
    at: datetime | None


class Deleted(Struct, tag="deleted", gc=False):
    id: UUID


class UsedKey(Struct, tag="key"):
    key: str
    fingerprint: bytes
    made: list[UUID] = []  # the schedules in its reply


Entry = Saved | TooLarge | Deleted | UsedKey
read_entry = msgspec.json.Decoder(Entry).decode


def stamp_changed(schedules: Sequence[LockedSchedule]) -> list[LockedSchedule]:
    """Before they are stored. Returns those of which activations and events would not tell enough."""
    changed = [one for one in schedules if one.has_changed]
    for one in changed:
        # A pass reads the clock before it has the lock.
        one.plan.journalled_at = max(one.now, (one.plan.journalled_at or one.row.created_at) + TICK)
    return changed


async def send_saved(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    """After their activations: a schedule that is read back must not count a run that never left."""
    by_partner: defaultdict[UUID, list[bytes]] = defaultdict(list)
    for one in schedules:
        at = one.plan.journalled_at
        entry = msgspec.json.encode(Saved(one.row, at, list(one.agenda.rows.values()), one.skips, one.own_payloads))
        if len(entry) > _LARGEST_ENTRY or one.agenda.horizon:
            entry = msgspec.json.encode(TooLarge(one.row.id, at))
        by_partner[one.row.partner_id].append(entry)
    await outbox.send(tx, SCHEDULES, [one for pair in by_partner.items() for one in _packed(*pair)])


async def send_deleted(tx: Transaction, partner_id: UUID, ids: Iterable[UUID]) -> None:
    """The event says so too, but not in order with the schedule that takes over its `external_id`."""
    await outbox.send(tx, SCHEDULES, _packed(partner_id, [msgspec.json.encode(Deleted(id_)) for id_ in ids]))


async def once(
    creation: Creation, partner_id: UUID, create: Callable[[Transaction], Awaitable[BaseModel]], is_sure: bool = True
) -> Response:
    """`Creation.once`, with its key sent too. What is read back would otherwise be made again by a repeat.

    Unless the data `is_sure` to remember every key, what is made is noted, in case the key is read back later.
    """

    async def create_and_send(tx: Transaction) -> BaseModel:
        made = await create(tx)
        if creation.key:
            used = UsedKey(creation.key, await creation.fingerprint(), _schedules_in(made))
            if not is_sure:
                await sql.note_made(tx, owner=partner_id, key=used.key, made=used.made)
            await outbox.send(tx, SCHEDULES, _packed(partner_id, [msgspec.json.encode(used)]))
        return made

    return await creation.once(partner_id, create_and_send)


def _schedules_in(reply: BaseModel) -> list[UUID]:
    shown = reply.items if isinstance(reply, Schedules) else [reply]
    return [one.id for one in shown if isinstance(one, SavedSchedule)]


def _packed(partner_id: UUID, entries: list[bytes]) -> list[Journal]:
    return [Journal(partner_id, [*map(Raw, some)]) for some in outbox.in_groups(entries, len, _MESSAGE_BYTES)]
