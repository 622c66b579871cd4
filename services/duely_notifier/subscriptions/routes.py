"""The routes of subscriptions."""

from typing import Annotated
from uuid import UUID

from fastapi import Path, Response

from duely_contracts.identity import Partner
from duely_contracts.job_directory import DRY_RUN_WITH_JOB, Jobs
from duely_contracts.search import any_of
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
from duely_notifier.subscriptions.webhook_columns import WebhookColumns, store_webhook
from duely_outbound.signing import SigningSecrets
from duely_platform.audit import entries as audit
from duely_platform.db.database import Transaction
from duely_platform.http.etags import IfMatch, etag_of
from duely_platform.http.idempotency import Creating
from duely_platform.http.paging import Page, Paging
from duely_platform.http.problems import Problem
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, OwnVault, new_router
from duely_platform.secrets.vault import SealedWithAnotherKey, Vault

router = new_router("/v1/subscriptions", "Notifications")

# Each event is compared with all of its partner's subscriptions.
MOST_SUBSCRIPTIONS = 1000

IdOrName = Annotated[str, Path(description="The subscription's id or name.")]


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
    webhook, _ = store_webhook(vault, new.webhook, WebhookColumns())
    job = await jobs.find(partner.id, new.job) if new.job else None

    async def create(tx: Transaction) -> SubscriptionWithSecret:
        await standing.lock_open(tx, partner.id)
        if await sql.count(tx, partner_id=partner.id) >= MOST_SUBSCRIPTIONS:
            raise Problem(409, f"a partner may have at most {MOST_SUBSCRIPTIONS:,} subscriptions; delete one first")
        await _check_name_is_free(tx, partner.id, new.name)
        secrets = SigningSecrets.new(new.signing_secret)
        row = await store.insert(
            tx,
            partner_id=partner.id,
            name=new.name,
            owner=new.owner,
            events=new.events,
            job_id=job and job.id,
            job=job and job.name,
            schedule_id=new.schedule_id,
            secret=seal_secrets(vault, secrets),
            enabled=new.enabled,
            email_to=destination.email_to,
            listener=destination.listener,
            **webhook._asdict(),
        )
        row = await _under_standing(tx, partner.id, row.id)
        await audit.record(tx, "subscription.create", row.id, after=audited(row))
        return SubscriptionWithSecret(**dict(shown(row, partner.role)), signing_secret=secrets.current)

    return await creating.once(partner.id, create)


@router.get("", summary="List subscriptions")
@needs("read")
async def list_subscriptions(
    db: Db,
    partner: Partner,
    paging: Paging,
    name: Annotated[list[str] | None, any_of()] = None,
    owner: Annotated[list[str] | None, any_of()] = None,
) -> Page[Subscription]:
    """Your subscriptions, newest first."""
    rows = await store.page(db, partner_id=partner.id, names=name, owners=owner, **paging.newest_first())
    return paging.sized_page(rows, lambda row: shown(row, partner.role))


@router.get("/{id}", summary="Read a subscription")
@needs("read")
async def get_subscription(db: Db, partner: Partner, id: IdOrName) -> Subscription:
    """One subscription, without its secrets."""
    return shown(await store.existing(db, partner.id, id), partner.role)


@router.delete("/{id}", status_code=204, summary="Delete a subscription")
@needs("admin")
async def delete_subscription(db: Db, partner: Partner, id: IdOrName) -> None:
    """End the subscription. Deliveries that still wait are cancelled, and the log stays."""
    async with db.transaction() as tx:
        row = await store.existing(tx, partner.id, id, lock=True)
        await sql.delete(tx, id=row.id)
        await audit.record(tx, "subscription.delete", row.id, before=audited(row))


@router.patch("/{id}", summary="Change, disable or enable a subscription", dependencies=[DRY_RUN_WITH_JOB])
@needs("admin")
async def update_subscription(
    db: Db,
    partner: Partner,
    id: IdOrName,
    edit: SubscriptionEdit,
    jobs: Jobs,
    allowed: Allowed,
    if_match: IfMatch,
    vault: OwnVault,
) -> Subscription:
    """New filters apply to later events. A new destination also gets the deliveries that still wait."""
    given = edit.model_fields_set
    job = await jobs.find(partner.id, edit.job) if edit.job else None
    new_destination = destination_of(edit) if given & {"webhook", "email", "listener"} else None
    async with db.transaction() as tx:
        await standing.lock_open(tx, partner.id)
        before = await store.existing(tx, partner.id, id, lock=True)
        if_match.check(etag_of(before.id, before.version))
        destination = new_destination or Destination(before.url, before.email_to, before.listener)
        # A partner whose grant has gone can still disable the subscription.
        if given != {"enabled"} or edit.enabled:
            allowed.check(destination)
        if edit.name != before.name:
            await _check_name_is_free(tx, partner.id, edit.name)
        webhook = WebhookColumns.of(before)
        webhook, changed_headers = store_webhook(vault, edit.webhook, webhook) if new_destination else (webhook, [])
        await sql.update(
            tx,
            id=before.id,
            name=edit.name if "name" in given else before.name,
            owner=edit.owner if "owner" in given else before.owner,
            events=edit.events if "events" in given else before.events,
            job_id=(job and job.id) if "job" in given else before.job_id,
            job=(job and job.name) if "job" in given else before.job,
            schedule_id=edit.schedule_id if "schedule_id" in given else before.schedule_id,
            enabled=edit.enabled if "enabled" in given else before.disabled_at is None,
            secret=_rotated(vault, before, edit.signing_secret)[1] if edit.signing_secret else before.secret,
            email_to=destination.email_to,
            listener=destination.listener,
            **webhook._asdict(),
        )
        after = await _under_standing(tx, partner.id, before.id)
        await audit.record(tx, "subscription.edit", before.id, audited(before), audited(after, before, changed_headers))
        return shown(after, partner.role)


@router.post("/{id}/rotate-secret", summary="Rotate a subscription's signing secret")
@needs("admin")
async def rotate_subscription_secret(db: Db, partner: Partner, id: IdOrName, vault: OwnVault) -> SubscriptionWithSecret:
    """Make a new signing secret. Webhooks are signed with the old one too, for a day."""
    async with db.transaction() as tx:
        row = await store.existing(tx, partner.id, id, lock=True)
        secret, sealed = _rotated(vault, row)
        row = await store.set_secret(tx, id=row.id, secret=sealed)
        await audit.record(tx, "subscription.rotate_secret", row.id)
    return SubscriptionWithSecret(**dict(shown(row, partner.role)), signing_secret=secret)


def _rotated(vault: Vault, row: StoredSubscription, given: str | None = None) -> tuple[str, bytes]:
    """The secret that is now current, and the `secret` column."""
    try:
        old = open_secrets(vault, row.secret)
    except SealedWithAnotherKey:
        old = None
    new = old.rotated(given) if old else SigningSecrets.new(given)
    return new.current, row.secret if new == old else seal_secrets(vault, new)


async def _check_name_is_free(tx: Transaction, partner_id: UUID, name: str | None) -> None:
    """The caller holds the lock on the partner's standing, so nobody takes the name meanwhile."""
    if name and await sql.id_by_name(tx, partner_id=partner_id, name=name):
        raise Problem(409, f"name: there is already a subscription named {name!r}")


async def _under_standing(tx: Transaction, partner_id: UUID, id: UUID) -> StoredSubscription:
    await standing.apply(tx, partner_id, [id])
    return await store.existing(tx, partner_id, str(id))
