"""`/v1/batches/object-events`: a store says that a file has been put in it."""

import asyncio
from typing import Annotated
from urllib.parse import unquote_plus

from pydantic import BaseModel, Field

from duely_batch.drops.watch import Watch
from duely_contracts.identity import Partner
from duely_platform.http.roles import needs
from duely_platform.http.routing import new_router, provided

router = new_router("/v1/batches", "Batches")


class StoredObject(BaseModel):
    key: str = Field(description="URL-encoded, as S3 sends it.", examples=["input/PARTNER_ID/checkout/1234.json"])


class StoreChange(BaseModel):
    object: StoredObject = Field(description="The object that changed.")


class StoreEvent(BaseModel):
    s3: StoreChange = Field(description="What changed.")


class StoreNotification(BaseModel):
    """The store defines it, so other fields are ignored."""

    records: list[StoreEvent] = Field([], alias="Records", description="S3's test event has none.")


@router.post("/object-events", status_code=204)
@needs("operate")
async def report_object_events(
    partner: Partner, watch: Annotated[Watch, provided(Watch)], notification: StoreNotification
) -> None:
    """Take a standard S3 event notification, and look at the objects it names without waiting for the sweep.

    An event is only a hint: what runs, and for whom, is decided by what the store holds. So any partner's key will do.
    """
    for event in notification.records:
        watch.hint(unquote_plus(event.s3.object.key), partner.id)
        await asyncio.sleep(0)  # there may be thousands
