"""One attempt at a delivery, and what follows from its outcome."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from msgspec import Struct

from duely_notifier.deliveries.models import DeliveryState
from duely_notifier.subscriptions.models import Format
from duely_platform.work.back_off import back_off

# These three spread the attempts over about a day.
MOST_ATTEMPTS = 19
_FIRST_DELAY = timedelta(seconds=2)
_LONGEST_DELAY = timedelta(hours=4)
TIMEOUT_SECONDS = 15
DAYS_OF_FAILURE = 3


class Attempt(Struct, frozen=True):
    id: UUID
    attempt: int
    subscription_id: UUID
    partner_id: UUID
    event_id: UUID
    type: str
    subject: UUID
    body: bytes
    url: str | None
    email_to: list[str] | None
    listener: str | None
    secret: bytes
    format: Format = "cloudevents"
    credentials: bytes | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    state: DeliveryState
    status: int | None = None
    error: str | None = None
    delay: timedelta | None = None
    gone_url: str | None = None
    counts: bool = True  # as one of the delivery's attempts
    reply: str | None = None  # the start of a webhook's


def failure(attempt: int, error: str, status: int | None = None, retry_after: timedelta | None = None) -> Outcome:
    if attempt >= MOST_ATTEMPTS:
        return Outcome("failed", status, error)
    delay = back_off(attempt, _FIRST_DELAY, _LONGEST_DELAY)
    return Outcome("retrying", status, error, max(delay, retry_after or delay))
