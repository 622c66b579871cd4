"""A test event, sent while its sender waits."""

from datetime import UTC, datetime
from typing import Annotated
from uuid import uuid4

import msgspec

from duely_contracts.events import EventData, new_event
from duely_contracts.identity import Partner
from duely_notifier.channels.send import Channels
from duely_notifier.channels.words import TEST
from duely_notifier.deliveries.attempt import Attempt
from duely_notifier.subscriptions import store
from duely_notifier.subscriptions.destinations import Allowed, Destination
from duely_notifier.subscriptions.models import Trial
from duely_notifier.subscriptions.routes import IdOrName
from duely_notifier.subscriptions.views import withheld_reason
from duely_platform.http.lanes import Lane, in_lane
from duely_platform.http.problems import Problem
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router, provided
from duely_platform.recovery.routes import OwnRecovery

router = new_router("/v1/subscriptions", "Notifications")

# A receiver that hangs must not hold up the partner's other requests.
_TESTS = Lane("tests of subscriptions", 2)


@router.post("/{id}/test", summary="Send a test event")
@needs("admin")
@in_lane(lambda _: _TESTS)
async def test_subscription(
    db: Db,
    partner: Partner,
    id: IdOrName,
    allowed: Allowed,
    channels: Annotated[Channels, provided(Channels)],
    recovery: OwnRecovery,
) -> Trial:
    """Send one event of the type `subscription.test` now, even while the subscription is disabled.

    The reply is a 200 whatever the receiver answers. Nothing is stored or retried.
    """
    row = await store.existing(db, partner.id, id)
    if reason := withheld_reason(row):
        raise Problem(409, f"nothing was sent: {reason}")
    if any(finding.resumed_at is None for finding in recovery.findings):
        raise Problem(409, "nothing was sent: deliveries are held after a restore, until the operator resumes them")
    allowed.check(Destination(row.url, row.email_to, row.listener))
    event = new_event(TEST, row.id, partner.id, datetime.now(UTC), EventData(1, row.job_id, row.job))
    # A receiver drops an id that it has seen.
    event.id = uuid4()
    attempt = Attempt(
        id=event.id,
        attempt=1,
        subscription_id=row.id,
        partner_id=partner.id,
        event_id=event.id,
        type=TEST,
        subject=row.id,
        body=msgspec.json.encode(event),
        url=row.url,
        email_to=row.email_to,
        listener=row.listener,
        secret=row.secret,
        format=row.format,
        credentials=row.credentials,
    )
    outcome = await channels.send(attempt)
    return Trial(
        delivered=outcome.state == "delivered",
        status=outcome.status,
        error=outcome.error,
        body=outcome.reply,
        event=msgspec.to_builtins(event),
    )
