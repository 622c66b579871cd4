"""Makes, changes and closes partners."""

from datetime import datetime
from typing import Any
from uuid import UUID

from msgspec.structs import asdict, replace
from pydantic import TypeAdapter

from duely_contracts.standing import MOST_SUSPENSIONS, Standing, Suspension
from duely_gateway.access import store
from duely_gateway.access.models import NewPartner, Partner
from duely_gateway.access.store import StoredPartner, sql
from duely_platform.audit import entries as audit
from duely_platform.db.database import Transaction
from duely_platform.http.problems import Problem, not_found

SERVICES = ("runner", "scheduler", "notifier", "batch")
SIGNAL = "partner_sync"
# The fields that the services are told of.
TOLD = ("suspended", "handlers", "email_recipients", "closed_at")

SUSPENSIONS = TypeAdapter(list[Suspension])


async def create(tx: Transaction, new: NewPartner) -> StoredPartner:
    suspensions = after_change("[]", True, await sql.now(tx)) if new.suspended else "[]"
    row = await store.create_partner(tx, **dict(new), suspensions=suspensions)
    await mark_untold(tx, row)
    await audit.record(tx, "partner.create", row.id, after=new)
    return row


async def edit(tx: Transaction, id_: UUID, given: dict[str, Any]) -> StoredPartner:
    before = await lock_open(tx, id_)
    after = await _save(tx, before, replace(before, **given))
    await audit.record(tx, "partner.edit", id_, shown(before), shown(after))
    return after


async def close(tx: Transaction, id_: UUID) -> StoredPartner:
    before = found(await store.lock_partner(tx, id=id_), id_)
    if before.closed_at:
        return before
    await sql.revoke_keys(tx, partner_id=id_, id=None)
    await audit.record(tx, "partner.close", id_, before={"name": before.name})
    return await _save(tx, before, replace(before, suspended=True, closed_at=await sql.now(tx)))


async def lock_open(tx: Transaction, id_: UUID) -> StoredPartner:
    row = found(await store.lock_partner(tx, id=id_), id_)
    if row.closed_at:
        raise Problem(409, "the partner has been closed for good")
    return row


async def mark_untold(tx: Transaction, row: StoredPartner) -> None:
    await sql.mark_untold(tx, services=SERVICES, id=row.id, version=row.version)
    tx.wake(SIGNAL)


def found(row: StoredPartner | None, id_: UUID) -> StoredPartner:
    if row is None:
        raise not_found("partner", id_)
    return row


def shown(row: StoredPartner) -> Partner:
    return Partner.model_validate(row, from_attributes=True)


def standing_of(row: StoredPartner) -> Standing:
    told = {name: getattr(row, name) for name in TOLD}
    return Standing(version=row.version, suspensions=SUSPENSIONS.validate_json(row.suspensions), **told)


async def _save(tx: Transaction, before: StoredPartner, after: StoredPartner) -> StoredPartner:
    if after.suspended != before.suspended:
        after.suspensions = after_change(before.suspensions, after.suspended, await sql.now(tx))
    return after if after == before else await save_next_version(tx, after)


async def save_next_version(tx: Transaction, row: StoredPartner) -> StoredPartner:
    """Also for a change that only the services' copies show, such as a name or a revocation."""
    row = replace(row, version=row.version + 1)
    await mark_untold(tx, row)
    await sql.save_partner(tx, **asdict(row))
    return row


def after_change(stored: str, suspended: bool, now: datetime) -> str:
    suspensions = SUSPENSIONS.validate_json(stored)
    if suspended:
        suspensions.append(Suspension(since=now, until=None))
    else:
        suspensions[-1].until = now
    return SUSPENSIONS.dump_json(suspensions[-MOST_SUSPENSIONS:]).decode()
