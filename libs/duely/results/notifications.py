"""Subscriptions, events and deliveries."""

from typing import Any, Literal, Required, TypedDict

from duely.results.cautions import Caution

DeliveryState = Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"]
WebhookFormat = Literal["cloudevents", "slack"]


class Webhook(TypedDict):
    url: str
    headers: dict[str, str]
    format: WebhookFormat


class Email(TypedDict):
    to: list[str]


class Subscription(TypedDict):
    id: str
    name: str | None
    owner: str | None
    events: list[str]
    job: str | None
    job_id: str | None
    schedule_id: str | None
    webhook: Webhook | None
    email: Email | None
    listener: str | None
    enabled: bool
    disabled_at: str | None
    disabled_reason: str | None
    withheld_reason: str | None
    failing_since: str | None
    created_at: str
    etag: str
    warnings: list[Caution]


class SubscriptionWithSecret(Subscription):
    signing_secret: str


class SentTest(TypedDict):
    delivered: bool
    status: int | None
    error: str | None
    body: str | None
    event: dict[str, Any]


_MayNameTry = TypedDict("_MayNameTry", {"try": int}, total=False)


class EventData(_MayNameTry, total=False):
    sequence: Required[int]
    job_id: str
    job: str
    run_id: str
    schedule_id: str
    batch_id: str
    external_id: str
    labels: dict[str, str]
    nominal_at: str
    due_at: str
    until: str
    attempt: int
    error: str
    counts: dict[str, int]
    revision: int
    name: str


class Event(TypedDict):
    specversion: Literal["1.0"]
    id: str
    source: str
    type: str
    subject: str
    time: str
    datacontenttype: Literal["application/json"]
    partnerid: str
    data: EventData


class Delivery(TypedDict):
    id: str
    subscription_id: str
    event_id: str
    type: str
    subject: str
    sequence: int
    state: DeliveryState
    attempt: int
    status: int | None
    error: str | None
    next_attempt_at: str | None
    created_at: str
    finished_at: str | None


class DeliveryWithEvent(Delivery):
    event: Event
    reply: str | None


class RetriedDeliveries(TypedDict):
    count: int
    more: bool
