"""The routes by which a person resolves, retries, reconciles and cancels runs."""

from uuid import UUID

from duely_contracts.identity import Identity, Partner
from duely_contracts.payload_schema import check_payload
from duely_platform.audit.changes import change
from duely_platform.audit.entries import record_many
from duely_platform.db.database import Database
from duely_platform.http.problems import invalid
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router
from duely_platform.json_text import NULL
from duely_runner.jobs.store import find_job
from duely_runner.runs import decisions, details
from duely_runner.runs.decision_models import (
    Changed,
    Remark,
    Resolution,
    Resolutions,
    Resolved,
    ResolvedItem,
    RetryRequest,
)
from duely_runner.runs.decisions import Action, Audit
from duely_runner.runs.filters import RunFilter, Where
from duely_runner.runs.models import RunDetails
from duely_runner.runs.search import job_ids_of

router = new_router("/v1/runs", "Runs")

# Each run is read with its result, which may be 256 KiB.
_AT_ONCE = 32


@router.post("/resolve")
@needs("approve", "operate")
async def resolve_runs(db: Db, partner: Partner, request: Resolutions) -> Resolved:
    """Resolve up to 1,000 runs. Each gets its new state or its refusal, and one refusal stops no other."""
    seen = set()
    for at, item in enumerate(request.items):
        if item.id in seen:
            raise invalid(f"items[{at}].id", "names a run that an earlier item has named")
        seen.add(item.id)
        if request.by and not item.by:
            item.by = request.by
    # By id, as every lock on runs is taken.
    in_order, shown = sorted(request.items, key=lambda item: item.id), {}
    async with db.transaction() as tx:
        for start in range(0, len(in_order), _AT_ONCE):
            asked = [(item.id, decisions.resolving(item), item) for item in in_order[start : start + _AT_ONCE]]
            results, parts = await decisions.decide_each(tx, partner, asked), []
            for (id_, _, item), (before, run, problem) in zip(asked, results, strict=True):
                if before and run and not problem:
                    parts.append(change("run.resolve", id_, *decisions.audited(before, run, item)))
                shown[id_] = ResolvedItem.of(id_, run, problem)
            await record_many(tx, "run.resolve_many", len(parts), {"by": request.by}, parts)
    return Resolved(items=[shown[item.id] for item in request.items])


@router.post("/retry")
@needs("operate")
async def retry_runs(db: Db, partner: Partner, where: Where, body: RunFilter | None = None) -> Changed:
    """Retry the failed runs that match the filter, given in the body or the query, but not those closed for good."""
    return await _decide_matching(db, partner, where, body, decisions.RETRY_FAILED)


@router.post("/reconcile")
@needs("operate")
async def reconcile_runs(db: Db, partner: Partner, where: Where, body: RunFilter | None = None) -> Changed:
    """Ask again about the runs in review that match the filter, given in the body or the query."""
    return await _decide_matching(db, partner, where, body, decisions.RECONCILE_MANY)


@router.post("/cancel")
@needs("operate")
async def cancel_runs(db: Db, partner: Partner, where: Where, body: RunFilter | None = None) -> Changed:
    """Cancel the unfinished runs that match the filter, given in the body or the query."""
    return await _decide_matching(db, partner, where, body, decisions.CANCEL)


@router.post("/{id}/resolve")
@needs("approve", "operate")
async def resolve_run(db: Db, partner: Partner, id: UUID, resolution: Resolution) -> RunDetails:
    """Say whether a run that needs review had its effect. `applied` may also be said of one waiting or reconciling."""
    return await _decide(db, partner, id, decisions.resolving(resolution), resolution)


@router.post("/{id}/retry")
@needs("operate")
async def retry_run(db: Db, partner: Partner, id: UUID, request: RetryRequest | None = None) -> RunDetails:
    """Give a failed run a fresh allowance of attempts, or bring forward one that is retrying.

    It keeps its key, unless it was declined or undone, or gets a new `payload`.
    """
    if request is None or request.payload == NULL:
        return await _decide(db, partner, id, decisions.RETRY, request)
    job_id = await decisions.sql.job_of(db, id=id, partner_id=partner.id)
    if job_id and (job := await find_job(db, partner.id, str(job_id))):
        await check_payload(job.payload_schema, bytes(request.payload))
    async with db.transaction() as tx:
        await decisions.retry_with(tx, partner, id, request)
        return await details.read(tx, partner.id, id)


@router.post("/{id}/reconcile")
@needs("operate")
async def reconcile_run(db: Db, partner: Partner, id: UUID, remark: Remark | None = None) -> RunDetails:
    """Ask the check of a run that needs review, or is waiting, now."""
    return await _decide(db, partner, id, decisions.RECONCILE, remark)


@router.post("/{id}/cancel")
@needs("operate")
async def cancel_run(db: Db, partner: Partner, id: UUID, remark: Remark | None = None) -> RunDetails:
    """A run that is in line ends, or needs review if it is in doubt. One under way gets no further attempt."""
    return await _decide(db, partner, id, decisions.CANCEL, remark)


async def _decide(db: Database, partner: Identity, id_: UUID, action: Action, remark: Remark | None) -> RunDetails:
    async with db.transaction() as tx:
        await decisions.decide_one(tx, partner, id_, action, remark or Remark())
        return await details.read(tx, partner.id, id_)


async def _decide_matching(
    db: Database, partner: Identity, query: RunFilter, body: RunFilter | None, action: Action
) -> Changed:
    given = [where for where in (query, body) if where and where.model_dump(exclude_none=True)]
    if len(given) != 1:
        raise invalid("body", "give a filter, such as job or state, in either the body or the query")
    [where] = given
    audit = Audit(f"run.{action.name}_many", where)
    job_ids = await job_ids_of(db, partner.id, where.job)
    return Changed(count=await decisions.decide_matching(db, partner, where, job_ids, action, audit))
