"""The delivery log."""

from uuid import UUID

from duely_chassis.identity import Partner
from duely_chassis.paging import Page, Paging
from duely_chassis.routing import Db, new_router
from duely_notifier.deliveries import sql
from duely_notifier.models import Delivery, DeliveryState

router = new_router("/v1/deliveries", "Notifications")


@router.get("")
async def list_deliveries(
    db: Db, partner: Partner, paging: Paging, subscription_id: UUID | None = None, state: DeliveryState | None = None
) -> Page[Delivery]:
    """Each event on its way to each subscription, newest first. A failure is retried for about a day."""
    rows = await sql.page(
        db, partner_id=partner.id, subscription_id=subscription_id, state=state, **paging.newest_first()
    )
    return paging.page(rows, lambda row: Delivery.model_validate(dict(row)))
