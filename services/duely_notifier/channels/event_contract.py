"""The call that a webhook subscription receives, for the OpenAPI document."""

from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
from fastapi import APIRouter, Body, Header, Response
from pydantic import BaseModel, Field, create_model

from duely_contracts import events
from duely_notifier.channels.words import TEST

router = APIRouter(tags=["Notifications"])

_DATA: dict[str, Any] = {
    field.encode_name: (field.type, ... if field.required else None)
    for field in msgspec.structs.fields(events.EventData)
}
EventData = create_model("EventData", __doc__=events.EventData.__doc__, **_DATA)


class CloudEvent(BaseModel):
    specversion: Literal["1.0"]
    id: UUID = Field(description="The same in every attempt. Use it to drop repeats.")
    source: str = Field(examples=["/duely"])
    type: str = Field(examples=["run.done"], json_schema_extra={"enum": [*events.TYPES, TEST]})
    subject: UUID = Field(description="The id of the run, schedule, batch or job. In a test, of the subscription.")
    time: datetime
    datacontenttype: Literal["application/json"]
    partnerid: UUID
    data: EventData


@router.post(
    "event",
    operation_id="receive_event",
    summary="An event that you subscribed to",
    response_class=Response,
    response_description="Any 2xx within 15 seconds means delivered.",
    responses={
        410: {"description": "Disables the subscription. Its deliveries are held."},
        "default": {"description": "Retried for about a day, no sooner than any `Retry-After`."},
    },
)
async def receive_event(
    event: Annotated[CloudEvent, Body(media_type="application/cloudevents+json")],
    webhook_id: Annotated[str, Header(description="The event's `id`.")],
    webhook_timestamp: Annotated[int, Header(description="When this attempt was signed, in Unix seconds.")],
    webhook_signature: Annotated[str, Header(description="One `v1,…` for each secret in use, parted by spaces.")],
) -> None:
    """A CloudEvent, signed as Standard Webhooks says, and sent at least once."""
