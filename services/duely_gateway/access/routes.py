"""The operator's routes for partners and their keys."""

from typing import Annotated
from uuid import UUID

from fastapi import Response

from duely_gateway.access import keys, partners, store
from duely_gateway.access.models import (
    CreatedKey,
    CreatedPartner,
    Key,
    NewPartner,
    OperatorsNewKey,
    Partner,
    PartnerEdit,
)
from duely_gateway.access.partner_sync import PartnerSync
from duely_gateway.access.store import StoredPartner
from duely_platform.db.database import Transaction
from duely_platform.http.caller import OPERATOR
from duely_platform.http.idempotency import Creating
from duely_platform.http.paging import Page, Paging
from duely_platform.http.problems import unavailable
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router, provided

router = new_router("/v1/admin/partners", "Operator")

Sync = Annotated[PartnerSync, provided(PartnerSync)]


@router.post("", status_code=201, response_model=CreatedPartner)
@needs("operator")
async def create_partner(body: NewPartner, creating: Creating) -> Response:
    """Make a partner and its first API key, an `admin` one, which is shown only in this reply."""

    async def create(tx: Transaction) -> CreatedPartner:
        row = await partners.create(tx, body)
        return CreatedPartner(**dict(partners.shown(row)), api_key=(await keys.issue(tx, row.id, keys.FIRST)).api_key)

    return await creating.once(OPERATOR, create)


@router.get("")
@needs("operator")
async def list_partners(db: Db, paging: Paging) -> Page[Partner]:
    """All partners, newest first. A closed one is listed until retention removes it."""
    return paging.page(await store.page_partners(db, **paging.newest_first()), partners.shown)


@router.get("/{id}")
@needs("operator")
async def get_partner(db: Db, id: UUID) -> Partner:
    """One partner."""
    return partners.shown(partners.found(await store.find_partner(db, id=id), id))


@router.patch("/{id}")
@needs("operator")
async def edit_partner(db: Db, sync: Sync, id: UUID, body: PartnerEdit) -> Partner:
    """Rename a partner, suspend it, or change its grants, its recipients or its rate.

    A change of `suspended`, `handlers` or `email_recipients` is acknowledged once every service applies it. If one is
    down the reply is a 503: the change applies to the partner's keys, and reaches that service when it is back.
    """
    given = body.model_dump(exclude_unset=True)
    async with db.transaction() as tx:
        row = await partners.edit(tx, id, given)
    if given.keys() & partners.TOLD:
        await _push(sync, row)
    return partners.shown(row)


@router.delete("/{id}", status_code=204)
@needs("operator")
async def close_partner(db: Db, sync: Sync, id: UUID) -> None:
    """Close a partner for good. Its keys, schedules, runs, batches and subscriptions end, and nothing more is called.

    Retention then removes its data. The reply is a 503 while a service is down, as for a suspension.
    """
    async with db.transaction() as tx:
        row = await partners.close(tx, id)
    await _push(sync, row)


@router.post("/{id}/keys", status_code=201, response_model=CreatedKey)
@needs("operator")
async def add_key(id: UUID, creating: Creating, body: OperatorsNewKey | None = None) -> Response:
    """Give a partner another key, which is shown only in this reply. Its other keys go on working."""
    return await creating.once(OPERATOR, lambda tx: keys.add(tx, id, body or OperatorsNewKey()))


@router.get("/{id}/keys")
@needs("operator")
async def list_keys(db: Db, paging: Paging, id: UUID) -> Page[Key]:
    """A partner's keys, revoked ones too, newest first."""
    partners.found(await store.find_partner(db, id=id), id)
    return paging.page(await store.page_keys(db, partner_id=id, **paging.newest_first()), keys.shown)


@router.delete("/{id}/keys/{key_id}", status_code=204)
@needs("operator")
async def revoke_key(db: Db, id: UUID, key_id: UUID) -> None:
    """Refuse this key from now on, even if it is the partner's last."""
    async with db.transaction() as tx:
        await keys.revoke(tx, id, key_id, even_the_last=True)


async def _push(sync: PartnerSync, row: StoredPartner) -> None:
    if silent := await sync.push(row):
        raise unavailable(
            f"the change is stored and applies to the partner's keys, but not yet in: {', '.join(silent)}. "
            "A service that is not answering is told when it is back; repeat the request to confirm"
        )
