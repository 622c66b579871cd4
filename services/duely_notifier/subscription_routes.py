"""The routes of subscriptions."""

from typing import Annotated
from uuid import UUID

from fastapi import Response

from duely_chassis.database import Row, Transaction
from duely_chassis.idempotency import Creating
from duely_chassis.identity import Partner
from duely_chassis.job_directory import Jobs
from duely_chassis.paging import Page, Paging
from duely_chassis.problems import Problem, invalid, not_found
from duely_chassis.routing import Db, new_router, provided
from duely_chassis.sql import load_sql
from duely_chassis.vault import Vault
from duely_notifier.models import CreatedSubscription, NewSubscription, Subscription
from duely_outbound.guard import Guard, Refused
from duely_outbound.signing import new_secret

sql = load_sql(__file__, "subscriptions")
router = new_router("/v1/subscriptions", "Notifications")

# Each event is compared with all of its partner's subscriptions.
MOST_SUBSCRIPTIONS = 1000


@router.post("", status_code=201, response_model=CreatedSubscription)
async def create_subscription(
    new: NewSubscription,
    partner: Partner,
    jobs: Jobs,
    creating: Creating,
    guard: Annotated[Guard, provided(Guard)],
    vault: Annotated[Vault, provided(Vault)],
) -> Response:
    """Be told of the matching events from now on, at least once each. A partner may have 1,000 subscriptions."""
    try:
        guard.check_url(new.webhook.url)
    except Refused as error:
        raise invalid("webhook.url", str(error)) from None
    job = await jobs.find(partner.id, new.job) if new.job else None

    async def create(tx: Transaction) -> CreatedSubscription:
        if await sql.count(tx, partner_id=partner.id) >= MOST_SUBSCRIPTIONS:
            raise Problem(409, f"a partner may have at most {MOST_SUBSCRIPTIONS:,} subscriptions; delete one first")
        secret = new_secret()
        row = await sql.insert(
            tx,
            partner_id=partner.id,
            events=new.events,
            job_id=job and job.id,
            job=job and job.name,
            schedule_id=new.schedule_id,
            url=new.webhook.url,
            secret=vault.seal(secret.encode()),
        )
        return CreatedSubscription(**dict(_shown(row)), signing_secret=secret)

    return await creating.once(partner.id, create)


@router.get("")
async def list_subscriptions(db: Db, partner: Partner, paging: Paging) -> Page[Subscription]:
    """Your subscriptions, newest first."""
    return paging.page(await sql.page(db, partner_id=partner.id, **paging.newest_first()), _shown)


@router.get("/{id}")
async def get_subscription(db: Db, partner: Partner, id: UUID) -> Subscription:
    """One subscription, without its secret."""
    row = await sql.find(db, partner_id=partner.id, id=id)
    if row is None:
        raise not_found("subscription", id)
    return _shown(row)


@router.delete("/{id}", status_code=204)
async def delete_subscription(db: Db, partner: Partner, id: UUID) -> None:
    """End the subscription. Deliveries that still wait are cancelled, and the log stays."""
    if await sql.delete(db, partner_id=partner.id, id=id) is None:
        raise not_found("subscription", id)


def _shown(row: Row) -> Subscription:
    return Subscription.model_validate({**row, "webhook": {"url": row["url"]}})
