"""A partner's routes for itself and its keys."""

from uuid import UUID

from fastapi import Request, Response
from msgspec.structs import asdict

from duely_contracts.identity import Partner
from duely_gateway.access import keys, store
from duely_gateway.access.models import CreatedKey, Key, Me, NewKey
from duely_gateway.recovery.routes import OwnOverview
from duely_platform.http.idempotency import Creating
from duely_platform.http.paging import Page, Paging
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router

router = new_router("/v1", "Account")


@router.get("/me")
@needs("read", "report")
async def get_me(request: Request, overview: OwnOverview) -> Me:
    """The partner whose key this is, the key's role, and whether calls are held after a restore."""
    return Me(**asdict(request.state.partner), recovery="held" if await overview.is_held() else "normal")


@router.post("/keys", status_code=201, response_model=CreatedKey)
@needs("admin")
async def create_own_key(partner: Partner, new: NewKey, creating: Creating) -> Response:
    """Make a key, which is shown only in this reply."""
    return await creating.once(partner.id, lambda tx: keys.add(tx, partner.id, new))


@router.get("/keys")
@needs("admin")
async def list_own_keys(db: Db, partner: Partner, paging: Paging) -> Page[Key]:
    """Your keys, revoked and expired ones too, newest first."""
    return paging.page(await store.page_keys(db, partner_id=partner.id, **paging.newest_first()), keys.shown)


@router.delete("/keys/{id}", status_code=204)
@needs("admin")
async def revoke_own_key(db: Db, partner: Partner, id: UUID) -> None:
    """Refuse this key from now on. A 409 for an `admin` key, unless another lasts at least as long."""
    async with db.transaction() as tx:
        await keys.revoke(tx, partner.id, id, even_the_last=False)
