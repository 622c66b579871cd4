"""`/v1/batches`: uploading a file, and steering its batch."""

import json
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import Depends, Request, Response

from duely_batch.batches import second_approver, waiting
from duely_batch.batches import store as batches
from duely_batch.batches.models import Approval, Batch
from duely_batch.batches.parameters import Parameters
from duely_batch.batches.store import BatchState
from duely_batch.batches.upload import IncomingFile
from duely_batch.pipeline import feed, release
from duely_batch.storage.object_keys import upload_key
from duely_batch.storage.objects import Store
from duely_contracts.identity import Partner
from duely_contracts.job_directory import JobName, Jobs, as_id
from duely_contracts.search import LabelFilter, any_of, split_label
from duely_platform.audit.entries import record
from duely_platform.db.database import Transaction
from duely_platform.http.idempotency import Creating
from duely_platform.http.lanes import ORDINARY, UPLOADS, by_size, in_lane
from duely_platform.http.paging import Page, Paging
from duely_platform.http.problems import Problem, unavailable
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router
from duely_platform.recovery.routes import OwnRecovery

router = new_router("/v1/batches", "Batches")


_FORM = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}
_FILE = {
    "required": True,
    "content": {
        "application/json": {"schema": {}, "example": {"records": [{"itemNo": "1", "price": "30"}]}},
        "multipart/form-data": {"schema": _FORM},
    },
}


async def _has_caught_up(recovery: OwnRecovery) -> None:
    """Until then a batch may lack a decision that came before this one."""
    if not all(finding.caught_up for finding in recovery.findings):
        raise unavailable("Duely is catching up after a restore; try again shortly", nothing_changed=True)


_CAUGHT_UP = [Depends(_has_caught_up)]


@router.post("", status_code=202, response_model=Batch, openapi_extra={"requestBody": _FILE})
@needs("operate")
@in_lane(lambda request: ORDINARY if by_size(request) is ORDINARY else UPLOADS)
async def create_batch(
    request: Request, partner: Partner, jobs: Jobs, objects: Store, creating: Creating, given: Parameters
) -> Response:
    """Upload a file of up to 2 GiB, as the body or as the `file` field of a form, and run each record through a job.

    The file is JSON (`{"records": [...]}` or a bare array), JSON Lines, CSV or xlsx, plain or gzipped. Its format
    comes from `format`, else its name, else its content type. It is read after this reply. If any of it cannot be
    read, or it repeats an earlier batch, nothing runs and the batch fails with the cause in `error`.
    """
    known = await jobs.find(partner.id, given.job)
    terms = given.terms(known, partner)
    batch_id = uuid4()
    key = upload_key(partner.id, batch_id)
    file = IncomingFile(request)
    if not file.is_form:  # a form tells its file's name and type only as it is read
        given.options(known, file)
    await objects.write(key, file.content())
    used = False

    async def create(tx: Transaction) -> Batch:
        nonlocal used
        chosen, used = given.options(known, file), True
        row = await batches.create(
            tx,
            id=batch_id,
            partner_id=partner.id,
            job=known,
            name=given.name or file.name,
            input_key=key,
            options=chosen,
            terms=terms,
        )
        await record(tx, "batch.upload", batch_id, after=given.audited(row))
        return Batch.from_row(row)

    try:
        return await creating.once(partner.id, create, file.digest())
    finally:
        # Once `create` has begun the file stays: a commit that reports an error may still have happened.
        if not used:
            await objects.discard(key)


@router.get("")
@needs("read")
async def list_batches(
    db: Db,
    partner: Partner,
    jobs: Jobs,
    recovery: OwnRecovery,
    paging: Paging,
    job: Annotated[list[JobName] | None, any_of("A job's name or id.")] = None,
    state: Annotated[list[BatchState] | None, any_of()] = None,
    label: LabelFilter = None,
) -> Page[Batch]:
    """Your batches, newest first."""
    pairs = set(map(split_label, label or ()))
    if len(labels := dict(pairs)) < len(pairs):
        return Page(items=[], next_cursor=None)  # no key has two values
    rows = await batches.page(
        db,
        partner_id=partner.id,
        jobs=[as_id(one) or (await jobs.find(partner.id, one)).id for one in set(job)] if job else None,
        states=state,
        labels=json.dumps(labels) if labels else None,
        **paging.newest_first(),
    )
    why = await waiting.of_running(jobs, rows)
    return paging.sized_page(rows, lambda row: Batch.from_row(row, why.get(row.id), recovery.held))


@router.get("/{id}")
@needs("read")
async def get_batch(db: Db, partner: Partner, jobs: Jobs, recovery: OwnRecovery, id: UUID) -> Batch:
    """A batch's state and progress."""
    row = await batches.find(db, partner.id, id)
    return Batch.from_row(row, (await waiting.of_running(jobs, [row])).get(id), recovery.held)


@router.post("/{id}/approve", dependencies=_CAUGHT_UP)
@needs("approve")
async def approve_batch(db: Db, partner: Partner, jobs: Jobs, id: UUID, approval: Approval | None = None) -> Batch:
    """Let a held batch run, now or at its `start_at`. A second approval changes nothing.

    A 409 while the batch has a warning whose code is not in `accept`. With the job's `second_approver`, a 403
    for the key that uploaded it.
    """
    approval = approval or Approval()
    await second_approver.check_approval(jobs, await batches.find(db, partner.id, id), partner)
    async with db.transaction() as tx:
        batch = await batches.find(tx, partner.id, id, lock=True)
        if not batch.approved_at:
            batch = await release.approve(tx, batch, partner, approval.accept, approval.repeats)
            await record(tx, "batch.approve", id, after=approval.model_dump(exclude_defaults=True))
        return Batch.from_row(batch)


@router.post("/{id}/cancel", dependencies=_CAUGHT_UP)
@needs("approve", "operate")
async def cancel_batch(db: Db, partner: Partner, id: UUID) -> Batch:
    """Start no more records. Those that were not sent count as `not_run`, and a redrive runs them.

    The batch is `stopping` until the records that were sent have their outcome, also those that wait for a report.
    Then it is `cancelled`, with a summary.
    A large file that has not been read to its end is read no further, and its summary is empty.
    """
    async with db.transaction() as tx:
        batch = await batches.find(tx, partner.id, id, lock=True)
        if batch.state in ("done", "failed"):
            raise Problem(409, f"the batch has ended: its state is {batch.state}")
        if not batch.stop:
            await record(tx, "batch.cancel", id, after={})
            batch = await feed.stop(tx, batch, "cancelled")
        return Batch.from_row(batch)


@router.post("/{id}/redrive", response_model=Batch, dependencies=_CAUGHT_UP)
@needs("operate")
async def redrive_batch(db: Db, partner: Partner, jobs: Jobs, creating: Creating, id: UUID) -> Response:
    """Run the failed records again as new runs, never those that need review or were reversed, and write a new summary.

    Repeats stay left out, as does a record that a summary, a repeat or a file with its `unique_by` values has run
    since. A 409 while any record is pending. With no failed record, nothing changes. With the job's `second_approver`,
    a batch that was stopped, or that no second key approved, needs an `admin` key other than its uploader's.
    """
    is_guarded = await second_approver.applies(jobs, await batches.find(db, partner.id, id))

    async def redrive(tx: Transaction) -> Batch:
        batch = await batches.find(tx, partner.id, id, lock=True)
        if batch.state in ("held", "scheduled"):
            raise Problem(409, f"the batch is {batch.state}, and has not run yet")
        if batch.state == "received" or batch.unscreened or batch.pending:
            raise Problem(409, "the batch is still running; wait for it to end, or cancel it")
        if batch.state == "failed" and not batch.total:
            raise Problem(409, f"its file could not be read, so upload a corrected one: {batch.error}")
        if not batch.started and (batch.total or batch.stop):
            raise Problem(409, "the batch was never let run, so upload its file again")
        if batch.redrivable:
            if is_guarded:
                second_approver.check_redrive(batch, partner)
            await record(tx, "batch.redrive", id, after={"records": batch.redrivable})
            batch = await feed.redrive(tx, batch)
        return Batch.from_row(batch)

    return await creating.once(partner.id, redrive)
