"""Deliveries as the API returns them."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from duely_platform.http.routing import Input, examples

DeliveryState = Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"]


class Delivery(BaseModel):
    id: UUID
    subscription_id: UUID
    event_id: UUID = Field(description="The event's `id`, and the `webhook-id` of every attempt.")
    type: str = Field(examples=["run.done"])
    subject: UUID = Field(description="The id of the run, schedule or batch.")
    sequence: int
    state: DeliveryState = Field(
        description="`pending` until the first attempt ends, `held` while the subscription is disabled "
        "or withheld, and `cancelled` if it was deleted first."
    )
    attempt: int = Field(description="How many attempts have started.")
    status: int | None = Field(description="The HTTP status or SMTP code of the latest reply.", examples=[200])
    error: str | None = Field(description="Why the latest attempt failed.")
    next_attempt_at: datetime | None
    created_at: datetime
    finished_at: datetime | None


class DeliveryWithEvent(Delivery):
    event: dict[str, Any] = Field(description="The CloudEvent that is sent.")
    reply: str | None = Field(description="The first 500 characters of what a webhook answered to the latest attempt.")


class DeliveriesToRetry(Input):
    """Each field that is given narrows the choice."""

    model_config = examples({"state": ["failed"]})

    id: list[UUID] | None = Field(None, min_length=1, max_length=1000)
    subscription_id: list[str] | None = Field(None, min_length=1, max_length=100, description="Ids or names.")
    state: list[Literal["failed", "retrying"]] = Field(["failed"], min_length=1, max_length=2)


class RetriedDeliveries(BaseModel):
    count: int
    more: bool = Field(description="Others match too. Send the request again for those.")
