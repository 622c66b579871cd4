"""The delivery log."""

from datetime import timedelta
from typing import Annotated
from uuid import UUID

import msgspec

from duely_contracts.identity import Partner
from duely_contracts.search import any_of
from duely_notifier.deliveries import store
from duely_notifier.deliveries.models import (
    DeliveriesToRetry,
    Delivery,
    DeliveryState,
    DeliveryWithEvent,
    RetriedDeliveries,
)
from duely_notifier.deliveries.queue import wake_subscriptions
from duely_notifier.deliveries.store import LoggedDelivery, sql
from duely_notifier.subscriptions.store import id_of
from duely_platform.audit import entries as audit
from duely_platform.db.database import Database, Transaction
from duely_platform.http.paging import Page, Paging
from duely_platform.http.problems import Problem, not_found
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router

router = new_router("/v1/deliveries", "Notifications")

# A receiver can answer between the two halves of a double click.
_REPEAT_SECONDS = 5
_MOST_RETRIED = 10_000


@router.get("", summary="List deliveries")
@needs("read")
async def list_deliveries(
    db: Db,
    partner: Partner,
    paging: Paging,
    subscription_id: Annotated[list[str] | None, any_of("A subscription's id or name.")] = None,
    state: Annotated[list[DeliveryState] | None, any_of()] = None,
) -> Page[Delivery]:
    """Each event on its way to each subscription, newest first. A failure is retried for about a day."""
    ids = [await id_of(db, partner.id, one) for one in subscription_id] if subscription_id else None
    rows = await store.page(db, partner_id=partner.id, subscription_ids=ids, states=state, **paging.newest_first())
    return paging.page(rows, _shown)


@router.post("/retry", summary="Send failed deliveries again")
@needs("operate")
async def retry_deliveries(db: Db, partner: Partner, which: DeliveriesToRetry) -> RetriedDeliveries:
    """Send up to 10,000 now, each with its event id. It leaves out those that were retried in the last 5 seconds."""
    named = [await id_of(db, partner.id, one) for one in which.subscription_id or ()] or None
    guard = {"states": which.state, "seconds": _REPEAT_SECONDS}
    found = await store.retriable(
        db, partner_id=partner.id, ids=which.id, subscription_ids=named, limit=_MOST_RETRIED + 1, **guard
    )
    chosen = found[:_MOST_RETRIED]
    async with db.transaction() as tx:
        # First, as this locks the subscriptions, and a claim locks those before their deliveries.
        await wake_subscriptions(tx, {row.subscription_id: timedelta(0) for row in chosen})
        count = await sql.make_due_many(tx, ids=[row.id for row in chosen], **guard)
        await audit.record_many(tx, "delivery.retry_many", count, which)
    return RetriedDeliveries(count=count, more=len(found) > len(chosen))


@router.get("/{id}", summary="Read a delivery")
@needs("read")
async def get_delivery(db: Db, partner: Partner, id: UUID) -> DeliveryWithEvent:
    """One delivery, with its event."""
    return await _existing(db, partner.id, id)


@router.post("/{id}/retry", summary="Send a delivery again")
@needs("operate")
async def retry_delivery(db: Db, partner: Partner, id: UUID) -> DeliveryWithEvent:
    """Send it now, with the same event id, even if it was delivered. A disabled subscription holds it.

    A second retry within 5 seconds sends nothing more.
    """
    async with db.transaction() as tx:
        subscription_id = (await _existing(tx, partner.id, id)).subscription_id
        # The subscription before the delivery, as a claim locks them.
        if not await sql.lock_subscription(tx, id=subscription_id):
            raise Problem(409, "this delivery's subscription has been deleted")
        if await sql.was_just_sent_again(tx, id=id, seconds=_REPEAT_SECONDS):
            detail = f"this delivery has just been retried; to send it once more, wait {_REPEAT_SECONDS} s"
            raise Problem(409, detail, {"Retry-After": str(_REPEAT_SECONDS)})
        is_repeat = await sql.awaits_asked_retry(tx, id=id)
        if not await sql.make_due_unless_in_flight(tx, id=id):
            raise Problem(409, "an attempt is in flight; wait for it to end")
        if not is_repeat:
            await audit.record(tx, "delivery.retry", id, after={"subscription_id": subscription_id})
        await wake_subscriptions(tx, {subscription_id: timedelta(0)})
        return await _existing(tx, partner.id, id)


async def _existing(db: Database | Transaction, partner_id: UUID, id: UUID) -> DeliveryWithEvent:
    row = await store.find(db, partner_id=partner_id, id=id)
    if row is None:
        raise not_found("delivery", id)
    return DeliveryWithEvent(**dict(_shown(row)), event=msgspec.json.decode(row.body), reply=row.reply)


def _shown(row: LoggedDelivery) -> Delivery:
    return Delivery(
        id=row.id,
        subscription_id=row.subscription_id,
        event_id=row.event_id,
        type=row.type,
        subject=row.subject,
        sequence=row.sequence,
        state=row.state,
        attempt=row.attempt,
        status=row.status,
        error=row.error,
        next_attempt_at=row.next_attempt_at,
        created_at=row.created_at,
        finished_at=row.finished_at,
    )
