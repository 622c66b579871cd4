"""The routes of subscriptions."""

from uuid import UUID

from fastapi import Response

from duely_contracts.identity import Partner
from duely_contracts.job_directory import DRY_RUN_WITH_JOB, Jobs
from duely_notifier.subscriptions import standing, store
from duely_notifier.subscriptions.destinations import Allowed, Destination, destination_of
from duely_notifier.subscriptions.models import (
    NewSubscription,
    Subscription,
    SubscriptionEdit,
    SubscriptionWithSecret,
)
from duely_notifier.subscriptions.sealed_secrets import open_secrets, seal_secrets
from duely_notifier.subscriptions.store import StoredSubscription, sql
from duely_notifier.subscriptions.views import audited, shown
from duely_outbound.signing import SigningSecrets
from duely_platform.audit import entries as audit
from duely_platform.db.database import Transaction
from duely_platform.http.etags import IfMatch, etag_of
from duely_platform.http.idempotency import Creating
from duely_platform.http.paging import Page, Paging
from duely_platform.http.problems import Problem, not_found
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, OwnVault, new_router
from duely_platform.secrets.vault import SealedWithAnotherKey

router = new_router("/v1/subscriptions", "Notifications")

# Each event is compared with all of its partner's subscriptions.
MOST_SUBSCRIPTIONS = 1000


@router.post(
    "",
    status_code=201,
    response_model=SubscriptionWithSecret,
    summary="Subscribe to events",
    dependencies=[DRY_RUN_WITH_JOB],
)
@needs("admin")
async def create_subscription(
    new: NewSubscription, partner: Partner, jobs: Jobs, creating: Creating, allowed: Allowed, vault: OwnVault
) -> Response:
    """Be told of the matching events from now on, at least once each. A partner may have 1,000 subscriptions."""
    destination = destination_of(new)
    allowed.check(destination)
    job = await jobs.find(partner.id, new.job) if new.job else None

    async def create(tx: Transaction) -> SubscriptionWithSecret:
        await standing.lock_open(tx, partner.id)
        if await sql.count(tx, partner_id=partner.id) >= MOST_SUBSCRIPTIONS:
            raise Problem(409, f"a partner may have at most {MOST_SUBSCRIPTIONS:,} subscriptions; delete one first")
        secrets = SigningSecrets.new()
        row = await store.insert(
            tx,
            partner_id=partner.id,
            events=new.events,
            job_id=job and job.id,
            job=job and job.name,
            schedule_id=new.schedule_id,
            secret=seal_secrets(vault, secrets),
            **destination._asdict(),
        )
        row = await _under_standing(tx, partner.id, row.id)
        await audit.record(tx, "subscription.create", row.id, after=audited(row))
        return SubscriptionWithSecret(**dict(shown(row, partner.role)), signing_secret=secrets.current)

    return await creating.once(partner.id, create)


@router.get("", summary="List subscriptions")
@needs("read")
async def list_subscriptions(db: Db, partner: Partner, paging: Paging) -> Page[Subscription]:
    """Your subscriptions, newest first."""
    rows = await store.page(db, partner_id=partner.id, **paging.newest_first())
    return paging.sized_page(rows, lambda row: shown(row, partner.role))


@router.get("/{id}", summary="Read a subscription")
@needs("read")
async def get_subscription(db: Db, partner: Partner, id: UUID) -> Subscription:
    """One subscription, without its secret."""
    row = await store.find(db, partner_id=partner.id, id=id)
    if row is None:
        raise not_found("subscription", id)
    return shown(row, partner.role)


@router.delete("/{id}", status_code=204, summary="Delete a subscription")
@needs("admin")
async def delete_subscription(db: Db, partner: Partner, id: UUID) -> None:
    """End the subscription. Deliveries that still wait are cancelled, and the log stays."""
    async with db.transaction() as tx:
        row = await store.delete(tx, partner_id=partner.id, id=id)
        if row is None:
            raise not_found("subscription", id)
        await audit.record(tx, "subscription.delete", id, before=audited(row))


@router.patch("/{id}", summary="Change, disable or enable a subscription", dependencies=[DRY_RUN_WITH_JOB])
@needs("admin")
async def update_subscription(
    db: Db, partner: Partner, id: UUID, edit: SubscriptionEdit, jobs: Jobs, allowed: Allowed, if_match: IfMatch
) -> Subscription:
    """New filters apply to later events. A new destination also gets the deliveries that still wait."""
    given = edit.model_fields_set
    job = await jobs.find(partner.id, edit.job) if edit.job else None
    new_destination = destination_of(edit) if given & {"webhook", "email", "listener"} else None
    async with db.transaction() as tx:
        await standing.lock_open(tx, partner.id)
        before = await _locked(tx, partner.id, id)
        if_match.check(etag_of(id, before.version))
        destination = new_destination or Destination(before.url, before.email_to, before.listener)
        # A partner whose grant has gone can still disable the subscription.
        if given != {"enabled"} or edit.enabled:
            allowed.check(destination)
        await sql.update(
            tx,
            id=id,
            events=edit.events if "events" in given else before.events,
            job_id=(job and job.id) if "job" in given else before.job_id,
            job=(job and job.name) if "job" in given else before.job,
            schedule_id=edit.schedule_id if "schedule_id" in given else before.schedule_id,
            enabled=edit.enabled if "enabled" in given else before.disabled_at is None,
            **destination._asdict(),
        )
        after = await _under_standing(tx, partner.id, id)
        await audit.record(tx, "subscription.edit", id, audited(before), audited(after, before))
        return shown(after, partner.role)


@router.post("/{id}/rotate-secret", summary="Rotate a subscription's signing secret")
@needs("admin")
async def rotate_subscription_secret(db: Db, partner: Partner, id: UUID, vault: OwnVault) -> SubscriptionWithSecret:
    """Make a new signing secret. Webhooks are signed with the old one too, for a day."""
    async with db.transaction() as tx:
        row = await _locked(tx, partner.id, id)
        try:
            secrets = open_secrets(vault, row.secret).rotated()
        except SealedWithAnotherKey:
            secrets = SigningSecrets.new()
        row = await store.set_secret(tx, id=id, secret=seal_secrets(vault, secrets))
        await audit.record(tx, "subscription.rotate_secret", id)
    return SubscriptionWithSecret(**dict(shown(row, partner.role)), signing_secret=secrets.current)


async def _locked(tx: Transaction, partner_id: UUID, id: UUID) -> StoredSubscription:
    row = await store.find_and_lock(tx, partner_id=partner_id, id=id)
    if row is None:
        raise not_found("subscription", id)
    return row


async def _under_standing(tx: Transaction, partner_id: UUID, id: UUID) -> StoredSubscription:
    await standing.apply(tx, partner_id, [id])
    return await _locked(tx, partner_id, id)
