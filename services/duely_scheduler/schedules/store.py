"""Finding schedules, storing what people change, and deleting them."""

from uuid import UUID

import asyncpg
from msgspec import Struct, structs

from duely_bus import outbox
from duely_contracts.activations import CancelSchedule
from duely_contracts.topics import ACTIVATIONS, EVENTS
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import Problem, not_found
from duely_scheduler.outcomes import deadlines
from duely_scheduler.recovery import journal
from duely_scheduler.schedules import search
from duely_scheduler.schedules.row import StoredSchedule, TimedSchedule, TimedSubject

sql = load_sql(__file__, "store")


class _Known(Struct):
    external_id: str
    id: UUID | None


find = sql.row_or_none("find", TimedSchedule)
_known = sql.rows("known", _Known)
_lock = sql.row_or_none("lock", TimedSchedule)
_delete = sql.rows("delete", TimedSubject)


async def existing(db: Database | Transaction, partner_id: UUID, id_: UUID) -> TimedSchedule:
    if (row := await find(db, partner_id=partner_id, id=id_)) is None:
        raise not_found("schedule", id_)
    return row


async def known(tx: Transaction, partner_id: UUID, external_ids: list[str]) -> dict[str, UUID | None]:
    """The schedule that has each of these, or None if only a deleted one had it."""
    return {row.external_id: row.id for row in await _known(tx, partner_id=partner_id, external_ids=external_ids)}


def taken(external_id: str | None) -> Problem:
    return Problem(409, f"external_id: there is already a schedule with {external_id!r}")


async def save_change(tx: Transaction, row: StoredSchedule) -> None:
    """Store the columns that only people change, under a new ETag."""
    row.version += 1
    await deadlines.follow_edit(tx, row)
    try:
        await sql.update_settings(tx, **structs.asdict(row))
    except asyncpg.UniqueViolationError:
        raise taken(row.external_id) from None
    await search.update(tx, row)


async def delete(tx: Transaction, partner_id: UUID, id_: UUID) -> TimedSchedule:
    """Returns it as it last was."""
    if (row := await _lock(tx, partner_id=partner_id, id=id_)) is None:
        raise not_found("schedule", id_)
    await delete_all(tx, partner_id, [id_])
    return row


async def delete_all(tx: Transaction, partner_id: UUID, ids: list[UUID]) -> int:
    deleted = await delete_and_cancel(tx, partner_id, ids)
    await outbox.send(tx, EVENTS, [one.event("deleted", one.now) for one in deleted])
    await journal.send_deleted(tx, partner_id, [one.id for one in deleted])
    return len(deleted)


async def delete_and_cancel(tx: Transaction, partner_id: UUID, ids: list[UUID]) -> list[TimedSubject]:
    # This waits for a pass that holds a row, so the cancellation follows that pass's activation.
    deleted = await _delete(tx, partner_id=partner_id, ids=ids)
    # It yields, so that it comes after the runs of a backfill, and cancels them too.
    await outbox.send(tx, ACTIVATIONS, [CancelSchedule(partner_id, one.id) for one in deleted], yields=True)
    return deleted
