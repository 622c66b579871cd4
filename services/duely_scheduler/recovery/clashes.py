"""What was done before the restore was noticed, and clashes with what is read back."""

from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from msgspec import Struct

from duely_bus import outbox
from duely_contracts.activations import ReviewSchedule
from duely_contracts.topics import ACTIVATIONS
from duely_platform.db.database import Transaction
from duely_platform.db.sql import columns, load_sql
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.recovery import recalled
from duely_scheduler.recovery.journal import Saved, TooLarge, UsedKey
from duely_scheduler.schedules import store as schedules
from duely_scheduler.schedules.row import MADE_TWICE

sql = load_sql(__file__, "clashes")


class _Unsure(Struct):
    owner: UUID
    key: str
    made: list[UUID]


class _Twins(Struct):
    first: UUID
    repeat: UUID


_unsure = sql.rows("unsure", _Unsure)
_repeats = sql.rows("repeats", _Twins)


async def part_twins(tx: Transaction, keys: Sequence[tuple[UUID, UsedKey]]) -> None:
    """Where a forgotten request was repeated, its first schedule goes on, since that may have run already."""
    asked = columns(("owners", "keys", "fingerprints"), [(owner, one.key, one.fingerprint) for owner, one in keys])
    unsure = {(one.owner, one.key): one.made for one in await _unsure(tx, **asked)}
    for owner, used in keys:
        if not used.made or unsure.get((owner, used.key), used.made) == used.made:
            continue
        repeats = unsure.pop((owner, used.key))
        await sql.settle(tx, owner=owner, key=used.key)
        # Those with an `external_id` are paired by it, and may be left out of either reply. The rest go by position.
        firsts, seconds = [await sql.unnamed(tx, ids=ids, parted=MADE_TWICE) for ids in (used.made, repeats)]
        known = await recalled.lock(tx, seconds)
        first_of = dict(zip(seconds, firsts, strict=False))
        for id_, twin in known.items():
            recalled.stop(twin, f"{MADE_TWICE}{first_of.get(id_, 'it is not known')}")
        await recalled.save(tx, list(known.values()))
        # A partner who has deleted the repeat meant the order itself.
        unwanted = [first for id_, first in first_of.items() if id_ not in known]
        unwanted += await sql.named_as_deleted(tx, firsts=used.made, repeats=repeats)
        await schedules.delete_and_cancel(tx, owner, unwanted)


async def take_names_back(tx: Transaction, refused: Collection[LockedSchedule]) -> list[LockedSchedule]:
    """Pauses each later schedule that has the `external_id` of one of these. Returns those whose name is now free."""
    by_id = {one.row.id: one for one in refused if one.row.external_id}
    if not by_id:
        return []
    first_of = {one.repeat: one.first for one in await _repeats(tx, **_names(by_id.values()))}
    twins = await recalled.lock(tx, first_of)
    for id_, twin in twins.items():
        twin.row.external_id = None
        recalled.stop(twin, f"{MADE_TWICE}{first_of[id_]}")
        await schedules.save_change(tx, twin.row)
    await recalled.save(tx, list(twins.values()))
    return [by_id[first_of[id_]] for id_ in twins]


async def stop_if_repeat_was_deleted(tx: Transaction, new: Sequence[LockedSchedule]) -> None:
    """The partner may have meant the order itself. Only an `Idempotency-Key` makes that certain."""
    if named := {one.row.id: one for one in new if one.row.external_id and one.row.state != "done"}:
        for id_ in await sql.with_deleted_repeat(tx, **_names(named.values())):
            recalled.stop(named[id_])


def _names(some: Collection[LockedSchedule]) -> dict[str, Sequence[Any]]:
    rows = [(one.row.id, one.row.partner_id, one.row.external_id, one.row.created_at) for one in some]
    return columns(("ids", "partners", "names", "times"), rows)


async def stop_changed_twice(tx: Transaction, pairs: Sequence[tuple[LockedSchedule, Saved | TooLarge]]) -> None:
    """A change made beside the wrong Kafka lacks the forgotten one, and has fired what the old state had due."""
    if not (pairs and (strayed_at := await sql.strayed_at(tx))):
        return
    both = [old for old, one in pairs if one.at and one.at < strayed_at < (old.plan.journalled_at or strayed_at)]
    for old in both:
        recalled.stop(old)
    await recalled.save(tx, both)
    reviews = [ReviewSchedule(old.row.partner_id, old.row.id, old.now) for old in both]
    await outbox.send(tx, ACTIVATIONS, reviews, yields=True)
