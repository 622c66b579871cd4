"""Subscriptions as the API takes and returns them."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field, WithJsonSchema

from duely_contracts.job_directory import JobName
from duely_contracts.names import Name
from duely_contracts.ownership import Owner
from duely_notifier.subscriptions.patterns import PATTERNS, check_pattern
from duely_outbound.given_headers import GivenHeaders
from duely_outbound.signing import GivenSecret
from duely_platform.http.etags import ETag
from duely_platform.http.routing import Input, examples
from duely_platform.http.warnings import Caution

Pattern = Annotated[str, AfterValidator(check_pattern), WithJsonSchema({"type": "string", "enum": PATTERNS})]

# Narrower than RFC 5322: nothing that starts a header, names a second address or routes through another host.
ADDRESS = r"[A-Za-z0-9_'+=-]+(\.[A-Za-z0-9_'+=-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"


def check_address(address: str) -> str:
    if len(address) > 254 or not re.fullmatch(ADDRESS, address):
        raise ValueError("must be one bare ASCII address, such as ops@shop.example")
    return address


Address = Annotated[
    str, AfterValidator(check_address), WithJsonSchema({"type": "string", "pattern": f"^{ADDRESS}$", "maxLength": 254})
]


Format = Literal["cloudevents", "slack"]


class Webhook(Input):
    url: str = Field(description="Gets each event as a signed POST.", examples=["https://shop.example/events"])
    headers: GivenHeaders = Field({})
    format: Format = Field("cloudevents", description="`slack` sends a message for people, and keeps the URL secret.")


class Email(Input):
    to: list[Address] = Field(
        min_length=1,
        max_length=50,
        description="Each must be allowed by the operator.",
        examples=[["ops@shop.example"]],
    )


class NewSubscription(Input):
    """Give exactly one of `webhook`, `email` and `listener`."""

    model_config = examples({"events": ["run.*"], "webhook": {"url": "https://shop.example/events"}})

    name: Name | None = Field(None, description="Unique among yours. It can stand for the id.", examples=["on-call"])
    owner: Owner = None
    events: list[Pattern] = Field(min_length=1, max_length=100, description="Event types, `run.*` and its kin, or `*`.")
    job: JobName | None = Field(None, description="Only the events of this job, by name or id.")
    schedule_id: UUID | None = Field(None, description="Only the events of this schedule and its runs.")
    webhook: Webhook | None = Field(None, description="Send each event as a signed POST.")
    email: Email | None = Field(None, description="Send each event as a plain-text email.")
    listener: str | None = Field(None, max_length=100, description="Call this Python function of the operator's.")
    signing_secret: GivenSecret = None
    enabled: bool = Field(True, strict=True, description="False holds deliveries; true sends them.")


class SubscriptionEdit(NewSubscription):
    """Each field that is given is replaced, whole. A channel that is given replaces the one in use."""

    model_config = examples({"enabled": True})

    events: list[Pattern] = Field(default_factory=list, min_length=1, max_length=100, description="Event types.")
    enabled: bool = Field(default_factory=bool, strict=True, description="False holds deliveries; true sends them.")


class Subscription(BaseModel):
    id: UUID
    name: str | None
    owner: str | None
    events: list[str] = Field(examples=[["run.*"]])
    job: str | None = Field(description="The job's name when the filter was set.", examples=["checkout"])
    job_id: UUID | None
    schedule_id: UUID | None
    webhook: Webhook | None = Field(
        description="Only an `admin` key sees the URL's path, and no key that of a Slack URL."
    )
    email: Email | None
    listener: str | None
    enabled: bool = Field(description="While false, events are still stored, and their deliveries are `held`.")
    disabled_at: datetime | None
    disabled_reason: str | None = Field(examples=["the receiver answered 410 Gone"])
    withheld_reason: str | None = Field(
        description="Why the operator keeps its listener, some recipients or all of it from being sent to.",
        examples=["the operator no longer allows mail to ops@shop.example"],
    )
    failing_since: datetime | None = Field(description="Every attempt since then has failed.")
    created_at: datetime
    etag: ETag
    warnings: list[Caution]


class SubscriptionWithSecret(Subscription):
    signing_secret: str = Field(description="Verifies the signatures, as Standard Webhooks says. It is shown once.")


class Trial(BaseModel):
    """What came of a test event."""

    delivered: bool
    status: int | None = Field(description="The HTTP status or SMTP code of the reply.", examples=[200])
    error: str | None = Field(description="Why it was not delivered, or not to every recipient.")
    body: str | None = Field(description="The first 4,000 characters of a webhook's reply.", examples=["ok"])
    event: dict[str, Any] = Field(description="The CloudEvent that was sent, or put into words.")
