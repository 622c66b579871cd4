"""What other services ask of the runner. The gateway never forwards to these."""

from hashlib import sha256
from uuid import UUID

import msgspec
from fastapi import Response
from pydantic import BaseModel

from duely_contracts.job_directory import KnownJob
from duely_contracts.standing import Standing
from duely_platform.http.problems import not_found
from duely_platform.http.routing import Db, new_router
from duely_runner.jobs.store import file_rules_of, find_job, sql
from duely_runner.queue import closing, moves

router = new_router("/internal")


class JobIds(BaseModel):
    ids: list[UUID]


@router.get("/jobs")
async def describe_job(db: Db, partner_id: UUID, job: str) -> Response:
    row = await find_job(db, partner_id, job)
    if row is None:
        raise not_found("job", job)
    calls = None
    if row.expires_after is not None and row.calls_per_second is not None:
        calls = min(int(row.expires_after.total_seconds() * row.calls_per_second) + 1, 10**9)
    known = KnownJob(
        id=row.id,
        name=row.name,
        records_per_call=row.records_per_call,
        paused=row.paused,
        calls_before_expiry=calls,
        concurrency=row.concurrency,
        files=file_rules_of(row),
        payload_schema=row.payload_schema,
        # A digest, as a URL may hold a token.
        target=sha256((row.url or row.handler or "").encode()).hexdigest()[:32],
        target_since=row.target_since,
    )
    return Response(msgspec.json.encode(known), media_type="application/json")


@router.post("/deleted-jobs")
async def deleted_jobs(db: Db, asked: JobIds) -> JobIds:
    return JobIds(ids=await sql.deleted_among(db, ids=asked.ids))


@router.put("/partners/{id}", status_code=204)
async def set_partner(db: Db, id: UUID, state: Standing) -> None:
    await sql.set_partner(db, id=id, **dict(state))
    await sql.wait_for_claims(db, id=id)
    db.signal(closing.SIGNAL if state.closed_at else moves.READY).set()
