"""`/v1/batches`."""

from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from duely_batch.batches import sql
from duely_batch.models import Batch, Summary
from duely_batch.objects import Objects, upload_key
from duely_batch.upload import LONGEST_NAME, IncomingFile
from duely_bus import outbox
from duely_chassis.database import Database, Row, Transaction
from duely_chassis.idempotency import Creating
from duely_chassis.identity import Identity, Partner
from duely_chassis.job_directory import Jobs
from duely_chassis.paging import Page, Paging
from duely_chassis.problems import Problem, not_found
from duely_chassis.routing import Db, new_router, provided
from duely_messages.batches import Upload
from duely_messages.topics import BATCH_UPLOADS

router = new_router("/v1/batches", "Batches")

Store = Annotated[Objects, provided(Objects)]

_FORM = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}
_FILE = {
    "required": True,
    "content": {
        "application/json": {"schema": {}, "example": {"records": [{"itemNo": "1", "price": "30"}]}},
        "multipart/form-data": {"schema": _FORM},
    },
}


@router.post("", status_code=202, response_model=Batch, openapi_extra={"requestBody": _FILE})
async def create_batch(
    request: Request,
    partner: Partner,
    jobs: Jobs,
    objects: Store,
    creating: Creating,
    job: Annotated[str, Query(min_length=1, max_length=100, description="The name or id of the job to run.")],
    name: Annotated[str | None, Query(max_length=LONGEST_NAME, description="The file's name.")] = None,
) -> Response:
    """Upload a file of up to 2 GiB, as the body or as the `file` field of a form, and run each record through a job.

    The file is JSON in UTF-8: `{"records": [...]}` or a bare array. It is read after this reply. If any of it cannot
    be read, nothing runs and the batch fails with the place and the cause in `error`.
    """
    known = await jobs.find(partner.id, job)
    batch_id = uuid4()
    key = upload_key(partner.id, batch_id)
    file = IncomingFile(request)
    await objects.write(key, file.content())
    used = False

    async def create(tx: Transaction) -> Batch:
        nonlocal used
        used = True
        row = await sql.create(
            tx,
            id=batch_id,
            partner_id=partner.id,
            job_id=known.id,
            job=known.name,
            records_per_call=known.records_per_call,
            name=name or file.name,
            input_key=key,
        )
        await outbox.send(tx, BATCH_UPLOADS, [Upload(batch_id)])
        return Batch.from_row(row)

    try:
        return await creating.once(partner.id, create, file.digest())
    finally:
        # Once `create` has begun the file stays: a commit that reports an error may still have happened.
        if not used:
            await objects.discard(key)


@router.get("")
async def list_batches(db: Db, partner: Partner, paging: Paging) -> Page[Batch]:
    """Your batches, newest first."""
    return paging.page(await sql.page(db, partner_id=partner.id, **paging.newest_first()), Batch.from_row)


@router.get("/{id}")
async def get_batch(db: Db, partner: Partner, id: UUID) -> Batch:
    """A batch's state and progress."""
    return Batch.from_row(await _find(db, partner, id))


@router.get("/{id}/summary", response_model=Summary)
async def get_batch_summary(db: Db, partner: Partner, objects: Store, id: UUID) -> Response:
    """The latest summary: each record as it was sent, with its response. A 409 until there is one."""
    batch = await _find(db, partner, id)
    if batch["summary_key"] is None:
        cause = f": {batch['error']}" if batch["error"] else ""
        raise Problem(409, f"the batch has no summary, as its state is {batch['state']}{cause}")
    size, content = await objects.stream(batch["summary_key"])
    return StreamingResponse(content, headers={"Content-Length": str(size)}, media_type="application/json")


async def _find(db: Database, partner: Identity, id: UUID) -> Row:
    batch = await sql.find(db, id=id, partner_id=partner.id)
    if batch is None:
        raise not_found("batch", id)
    return batch
