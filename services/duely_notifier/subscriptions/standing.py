"""A partner's suspension, grants and closure, as they bear on its subscriptions."""

from collections.abc import Sequence
from uuid import UUID

from duely_contracts.standing import PATH, Standing
from duely_notifier.deliveries.queue import SIGNAL
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import Problem
from duely_platform.http.routing import Db, new_router

sql = load_sql(__file__, "standing")
router = new_router(PATH)


@router.put("/{partner_id}", status_code=204)
async def set_standing(db: Db, partner_id: UUID, standing: Standing) -> None:
    """It touches no delivery, and a partner has at most a thousand subscriptions."""
    async with db.transaction() as tx:
        await sql.lock(tx, partner_id=partner_id)
        if not await sql.store_if_newer(tx, partner_id=partner_id, **dict(standing)):
            return
        ids = await sql.lock_subscriptions(tx, partner_id=partner_id)
        if standing.closed_at:
            # Later events then match nothing, and retention takes the deliveries of a deleted subscription.
            await sql.delete_subscriptions(tx, ids=ids)
        else:
            await apply(tx, partner_id, ids)


async def lock_open(tx: Transaction, partner_id: UUID) -> None:
    """Keep the standing still while a subscription is made or edited. The gateway's idea of it may be seconds old."""
    await sql.lock(tx, partner_id=partner_id)
    if await sql.is_closed(tx, partner_id=partner_id):
        raise Problem(403, "the partner has been closed")


async def apply(tx: Transaction, partner_id: UUID, ids: Sequence[UUID]) -> None:
    """Hold or release the deliveries of these subscriptions, which the caller has locked."""
    await sql.copy_to_subscriptions(tx, partner_id=partner_id, ids=ids)
    await sql.reset_next_claims(tx, ids=ids)
    tx.wake(SIGNAL)
