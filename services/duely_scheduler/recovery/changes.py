"""Reads the journal back: the schedules that were made, changed or deleted in the forgotten stretch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from uuid import UUID

from msgspec import structs

from duely_contracts.journal import Journal
from duely_platform.db.database import Transaction
from duely_platform.db.sql import columns
from duely_platform.recovery.findings import Finding
from duely_scheduler.cycles import store
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.outcomes import streaks
from duely_scheduler.recovery import clashes, recalled
from duely_scheduler.recovery.journal import Deleted, Saved, TooLarge, UsedKey, read_entry
from duely_scheduler.schedules import store as schedules
from duely_scheduler.schedules.row import CHANGE_FORGOTTEN

_Change = tuple[UUID, Saved | TooLarge | Deleted]  # with its partner


async def recall(tx: Transaction, finding: Finding, messages: Sequence[Journal]) -> None:
    entries = [(message.partner_id, read_entry(raw)) for message in messages for raw in message.entries]
    for some in _in_steps([(partner, one) for partner, one in entries if not isinstance(one, UsedKey)]):
        # In this order, an `external_id` is given up before another schedule takes it.
        await delete(tx, [(partner, one.id) for partner, one in some if isinstance(one, Deleted)])
        known = await recalled.lock(tx, [one.id for _, one in some])
        news = [(known[one.id], one) for _, one in some if not isinstance(one, Deleted) and one.id in known]
        await clashes.stop_changed_twice(tx, news)
        await _replace(tx, [(old, one) for old, one in news if _is_news(old, one.at)])
        await _make(tx, finding, [(partner, one) for partner, one in some if one.id not in known])
    if keys := [(partner, one) for partner, one in entries if isinstance(one, UsedKey)]:
        rows = [(partner, one.key, one.fingerprint) for partner, one in keys]
        await recalled.sql.put_used_keys(tx, **columns(("owners", "keys", "fingerprints"), rows))
        await clashes.part_twins(tx, keys)


async def delete(tx: Transaction, partners_and_ids: Sequence[tuple[UUID, UUID]]) -> None:
    """The cancellation is sent again, since it may have been lost with the outbox."""
    by_partner = defaultdict(list)
    for partner_id, id_ in partners_and_ids:
        by_partner[partner_id].append(id_)
    for partner_id, ids in by_partner.items():
        await schedules.delete_and_cancel(tx, partner_id, ids)


def _in_steps(changes: Sequence[_Change]) -> Iterator[list[_Change]]:
    """Consecutive groups in which no schedule comes twice."""
    step: dict[UUID, _Change] = {}
    for change in changes:
        if change[1].id in step or len(step) == store.PASS_STEPS:
            yield list(step.values())
            step = {}
        step[change[1].id] = change
    if step:
        yield list(step.values())


def _is_news(old: LockedSchedule, at: datetime | None) -> bool:
    return at is not None and (old.plan.journalled_at is None or old.plan.journalled_at < at)


async def _replace(tx: Transaction, news: Sequence[tuple[LockedSchedule, Saved | TooLarge]]) -> None:
    replaced = []
    for old, entry in news:
        if isinstance(entry, TooLarge):
            old.plan.journalled_at = entry.at
            recalled.stop(old)
            replaced.append(old)
            continue
        new = _as_saved(entry, old.now, old)
        if new.row.version != old.row.version:
            await _save_settings(tx, old, new)
        if new.plan.counted_since != old.plan.counted_since:
            await streaks.sql.forget(tx, ids=[entry.id])
        replaced.append(new)
    await recalled.save(tx, replaced)
    await _put_own_payloads(tx, replaced)


async def _save_settings(tx: Transaction, old: LockedSchedule, new: LockedSchedule) -> None:
    row, name = new.row, new.row.external_id
    if name and name != old.row.external_id and (await schedules.known(tx, row.partner_id, [name])).get(name):
        # A schedule that was made since the restore has it, and may stand for the same orders.
        row.external_id = old.row.external_id
        recalled.stop(new)
    await schedules.save_change(tx, structs.replace(row, version=row.version - 1))


async def _make(tx: Transaction, finding: Finding, unknown: Sequence[_Change]) -> None:
    if not unknown:
        return
    wanted, now = set(await recalled.sql.never_deleted(tx, ids=[one.id for _, one in unknown])), await store.now(tx)
    new = [_as_saved(one, now) for _, one in unknown if isinstance(one, Saved) and one.id in wanted]
    await clashes.stop_if_repeat_was_deleted(tx, new)
    made = await store.put_new(tx, new)
    made += await store.put_new(tx, await clashes.take_names_back(tx, set(new) - set(made)))
    await recalled.save(tx, [one for one in made if one.skips or one.events])
    await _put_own_payloads(tx, made)
    lost = {one.id: recalled.named(one.id, partner) for partner, one in unknown if isinstance(one, TooLarge)}
    for row in (one.row for one in set(new) - set(made)):
        lost[row.id] = recalled.named(row.id, row.partner_id, row.external_id)
    await recalled.note_lost(tx, finding, lost)


def _as_saved(entry: Saved, now: datetime, old: LockedSchedule | None = None) -> LockedSchedule:
    new, stored = LockedSchedule(entry.row, now, entry.cycles), old.agenda.rows if old else {}
    new.stored_cycles, new.skips, new.own_payloads = old.stored_cycles if old else {}, entry.skips, entry.own_payloads
    # The watch on deadlines finds this out again, together with what ends it.
    new.row.overdue_since = old.row.overdue_since if old and new.row.expect_done_within else None
    sizes = {name: cycle.own_bytes for name, cycle in stored.items()}
    # An entry has only the payload that its own change gave a cycle. The others came with earlier entries.
    has_gap = any(one.own_bytes != sizes.get(one.name, 0) for one in entry.cycles if one.name not in entry.own_payloads)
    if new.row.state != "done" and (has_gap or (old and old.row.error == CHANGE_FORGOTTEN)):
        recalled.stop(new)
    return new


async def _put_own_payloads(tx: Transaction, stored: Sequence[LockedSchedule]) -> None:
    for one in stored:
        for name, payload in one.own_payloads.items():
            await store.sql.set_own_payload(tx, id=one.row.id, name=name, payload=payload)
