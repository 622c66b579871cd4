"""A subscription as a key sees it, and as the audit log keeps it."""

from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from duely_notifier.subscriptions.models import Email, Subscription, Webhook
from duely_notifier.subscriptions.patterns import patterns_of
from duely_notifier.subscriptions.store import StoredSubscription
from duely_outbound.given_headers import HIDDEN
from duely_platform.http.caller import Role
from duely_platform.http.etags import etag_of
from duely_platform.http.warnings import Caution

_CHANGED = "(changed)"
_SET_BY_PEOPLE = {"name", "owner", "events", "job", "job_id", "schedule_id", "webhook", "email", "listener", "enabled"}


def shown(row: StoredSubscription, role: Role) -> Subscription:
    return Subscription(
        id=row.id,
        name=row.name,
        owner=row.owner,
        events=row.events,
        job=row.job,
        job_id=row.job_id,
        schedule_id=row.schedule_id,
        webhook=_webhook(row, row.url, role) if row.url else None,
        email=Email(to=row.email_to) if row.email_to else None,
        listener=row.listener,
        enabled=row.disabled_at is None,
        disabled_at=row.disabled_at,
        disabled_reason=row.disabled_reason,
        withheld_reason=withheld_reason(row),
        failing_since=row.failing_since,
        created_at=row.created_at,
        etag=etag_of(row.id, row.version),
        warnings=_warnings(row.events),
    )


def audited(
    row: StoredSubscription, earlier: StoredSubscription | None = None, changed_headers: Collection[str] = ()
) -> dict[str, Any]:
    """With `earlier`, it shows a change even in what is hidden."""
    fields = shown(row, "read").model_dump(include=_SET_BY_PEOPLE, exclude_defaults=True)
    for name in changed_headers:
        fields["webhook"]["headers"][name] = _CHANGED
    if (
        earlier
        and row.url
        and earlier.url
        and row.url != earlier.url
        and only_origin(row.url) == only_origin(earlier.url)
    ):
        fields["webhook"]["url"] = only_origin(row.url, _CHANGED)
    if earlier and row.secret != earlier.secret:
        fields["signing_secret"] = _CHANGED
    return fields


def _webhook(row: StoredSubscription, url: str, role: Role) -> Webhook:
    is_shown = role == "admin" and row.format != "slack"
    headers = dict.fromkeys(row.header_names, HIDDEN)
    return Webhook(url=url if is_shown else only_origin(url), headers=headers, format=row.format)


def _warnings(events: list[str]) -> list[Caution]:
    if "run.failed" not in events or not set(events).isdisjoint(patterns_of("run.needs_review")):
        return []
    detail = (
        "A call that is answered with a 500, or not at all, may have had its effect, so its run can end in review "
        "and emit no run.failed. Add run.needs_review to hear of those runs."
    )
    return [Caution(code="misses_review", detail=detail)]


def only_origin(url: str, mark: str = HIDDEN) -> str:
    """Chat services and automation hooks put their whole credential in the path."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/{mark}"


def withheld_reason(row: StoredSubscription) -> str | None:
    if row.suspended:
        return "the operator has suspended the partner"
    if not row.withheld:
        return None
    if row.listener:
        return f"the operator no longer grants the listener {row.listener}"
    return f"the operator no longer allows mail to {', '.join(row.withheld)}"
