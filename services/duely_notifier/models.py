"""Subscriptions and deliveries as the API takes and returns them."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema

from duely_chassis.job_directory import JobName
from duely_chassis.routing import Input
from duely_notifier.patterns import PATTERNS, check_pattern

DeliveryState = Literal["pending", "retrying", "delivered", "failed", "cancelled"]
Pattern = Annotated[str, AfterValidator(check_pattern), WithJsonSchema({"type": "string", "enum": PATTERNS})]


class Webhook(Input):
    url: str = Field(description="Gets each event as a signed POST.", examples=["https://shop.example/events"])


class NewSubscription(Input):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"events": ["run.*"], "webhook": {"url": "https://shop.example/events"}}]}
    )

    events: list[Pattern] = Field(min_length=1, max_length=100, description="Event types, `run.*` and its kin, or `*`.")
    job: JobName | None = Field(None, description="Only the events of this job, by name or id.")
    schedule_id: UUID | None = Field(None, description="Only the events of this schedule and its runs.")
    webhook: Webhook


class Subscription(BaseModel):
    id: UUID
    events: list[str]
    job: str | None = Field(description="The job's name when the subscription was made.")
    job_id: UUID | None
    schedule_id: UUID | None
    webhook: Webhook
    created_at: datetime


class CreatedSubscription(Subscription):
    signing_secret: str = Field(description="Verifies the signatures, as Standard Webhooks says. It is shown once.")


class Delivery(BaseModel):
    id: UUID
    subscription_id: UUID
    event_id: UUID = Field(description="The event's `id`, and the `webhook-id` of every attempt.")
    type: str = Field(examples=["run.done"])
    subject: UUID = Field(description="The id of the run, schedule or batch.")
    sequence: int
    state: DeliveryState = Field(
        description="`pending` until the first attempt ends, and `cancelled` if the subscription was deleted first."
    )
    attempt: int = Field(description="How many attempts have started.")
    status: int | None = Field(description="The HTTP status of the latest reply.")
    error: str | None = Field(description="Why the latest attempt failed.")
    next_attempt_at: datetime | None
    created_at: datetime
    finished_at: datetime | None
