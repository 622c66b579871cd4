"""A subscription as a key sees it, and as the audit log keeps it."""

from typing import Any
from urllib.parse import urlsplit

from duely_notifier.subscriptions.models import Email, Subscription, Webhook
from duely_notifier.subscriptions.store import StoredSubscription
from duely_platform.http.caller import Role
from duely_platform.http.etags import etag_of

_SET_BY_PEOPLE = {"events", "job", "job_id", "schedule_id", "webhook", "email", "listener", "enabled"}


def shown(row: StoredSubscription, role: Role) -> Subscription:
    return Subscription(
        id=row.id,
        events=row.events,
        job=row.job,
        job_id=row.job_id,
        schedule_id=row.schedule_id,
        webhook=Webhook(url=row.url if role == "admin" else _only_origin(row.url)) if row.url else None,
        email=Email(to=row.email_to) if row.email_to else None,
        listener=row.listener,
        enabled=row.disabled_at is None,
        disabled_at=row.disabled_at,
        disabled_reason=row.disabled_reason,
        withheld_reason=_withheld_reason(row),
        failing_since=row.failing_since,
        created_at=row.created_at,
        etag=etag_of(row.id, row.version),
    )


def audited(row: StoredSubscription, earlier: StoredSubscription | None = None) -> dict[str, Any]:
    """With `earlier`, it shows a change even in the part of the URL that is hidden."""
    fields = shown(row, "read").model_dump(include=_SET_BY_PEOPLE)
    if earlier and row.url != earlier.url and row.url and fields["webhook"] == audited(earlier)["webhook"]:
        fields["webhook"] = {"url": _only_origin(row.url, "(changed)")}
    return fields


def _only_origin(url: str, mark: str = "(hidden)") -> str:
    """Chat services and automation hooks put their whole credential in the path."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/{mark}"


def _withheld_reason(row: StoredSubscription) -> str | None:
    if row.suspended:
        return "the operator has suspended the partner"
    if not row.withheld:
        return None
    if row.listener:
        return f"the operator no longer grants the listener {row.listener}"
    return f"the operator no longer allows mail to {', '.join(row.withheld)}"
