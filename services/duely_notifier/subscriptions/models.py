"""Subscriptions as the API takes and returns them."""

import re
from datetime import datetime
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, BaseModel, Field, WithJsonSchema

from duely_contracts.job_directory import JobName
from duely_notifier.subscriptions.patterns import PATTERNS, check_pattern
from duely_platform.http.etags import ETag
from duely_platform.http.routing import Input, examples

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


class Webhook(Input):
    url: str = Field(description="Gets each event as a signed POST.", examples=["https://shop.example/events"])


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

    events: list[Pattern] = Field(min_length=1, max_length=100, description="Event types, `run.*` and its kin, or `*`.")
    job: JobName | None = Field(None, description="Only the events of this job, by name or id.")
    schedule_id: UUID | None = Field(None, description="Only the events of this schedule and its runs.")
    webhook: Webhook | None = Field(None, description="Send each event as a signed POST.")
    email: Email | None = Field(None, description="Send each event as a plain-text email.")
    listener: str | None = Field(None, max_length=100, description="Call this Python function of the operator's.")


class SubscriptionEdit(NewSubscription):
    """Each field that is given is replaced, whole. A channel that is given replaces the one in use."""

    model_config = examples({"enabled": True})

    events: list[Pattern] = Field(default_factory=list, min_length=1, max_length=100, description="Event types.")
    enabled: bool = Field(default_factory=bool, strict=True, description="False holds deliveries; true sends them.")


class Subscription(BaseModel):
    id: UUID
    events: list[str] = Field(examples=[["run.*"]])
    job: str | None = Field(description="The job's name when the filter was set.", examples=["checkout"])
    job_id: UUID | None
    schedule_id: UUID | None
    webhook: Webhook | None = Field(description="Only an `admin` key sees the URL beyond its host and port.")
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


class SubscriptionWithSecret(Subscription):
    signing_secret: str = Field(description="Verifies the signatures, as Standard Webhooks says. It is shown once.")
