"""/v1/runs."""

from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

from fastapi import Query, Request, Response

from duely_contracts import run_traces
from duely_contracts.identity import Partner
from duely_contracts.job_directory import no_such_job
from duely_contracts.payload_schema import check_payload
from duely_platform.audit.entries import record
from duely_platform.db.database import Transaction
from duely_platform.durations import Duration
from duely_platform.http.csv_export import AS_CSV, Delimiter, lane_by_format, refuse_other_formats_options
from duely_platform.http.idempotency import Creating
from duely_platform.http.lanes import in_lane
from duely_platform.http.paging import Cursor, Page, Paging, cursor_after
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, Instant, new_router, provided
from duely_platform.json_text import as_text
from duely_platform.recovery.routes import OwnRecovery
from duely_runner.jobs import store as jobs
from duely_runner.policy.states import MOVES
from duely_runner.queue import intake, moves
from duely_runner.restores import one_offs
from duely_runner.runs import actions, details, export, search, second_approver, series, store, waits
from duely_runner.runs.actions import RunAndActions
from duely_runner.runs.filters import OfJobs, Since, Where
from duely_runner.runs.models import NewOneOff, RunAndPayload, RunDetails, RunSummary, Stats
from duely_runner.settings import RunnerSettings

router = new_router("/v1/runs", "Runs")

_position = attrgetter("due_at", "id")
_INCLUDE = "`payload` shows each run's payload too. `actions` shows that, its amount, and what this key may do to it."


class RunSummaryPage(Page[RunSummary | RunAndPayload | RunAndActions]):
    pass


@router.post("", status_code=201, response_model=RunDetails)
@needs("operate")
async def create_run(
    new: NewOneOff,
    partner: Partner,
    creating: Creating,
    settings: Annotated[RunnerSettings, provided(RunnerSettings)],
    recovery: OwnRecovery,
) -> Response:
    """Run a job once, now."""

    async def create(tx: Transaction) -> RunDetails:
        job = await jobs.find_job(tx, partner.id, new.job)
        if job is None:
            raise no_such_job(new.job)
        await second_approver.check(tx, partner, job.id, second_approver.ONE_OFF)
        await check_payload(job.payload_schema, bytes(new.payload))
        payload, labels = as_text(new.payload), intake.labels_text(new.labels)
        wanted = intake.NewRun(uuid4(), partner.id, job.id, payload, external_id=new.external_id, labels=labels)
        known = (recovery.findings, recovery.has_stream())
        id_ = await one_offs.store(tx, wanted, job, creating.key, settings.retention, *known)
        await record(tx, "run.create", id_, after={**dict(new), "job": job.name, "labels": new.labels or None})
        run = await store.find(tx, partner_id=partner.id, id=id_)
        assert run
        run_traces.begin("create", id_, partner.id, run.due_at)
        await moves.announce(tx, [run], run.due_at)
        return await details.read(tx, partner.id, id_)

    return await creating.once(partner.id, create)


@router.get("", response_model=RunSummaryPage, responses={200: AS_CSV})
@needs("read")
@in_lane(lane_by_format)
async def list_runs(
    request: Request,
    db: Db,
    partner: Partner,
    where: Where,
    paging: Paging,
    include: Annotated[Literal["payload", "actions"] | None, Query(description=_INCLUDE)] = None,
    format: Annotated[Literal["json", "csv"], Query(description="A CSV has every run, with its payload.")] = "json",
    delimiter: Delimiter = None,
) -> Page[RunSummary] | Response:
    """The latest due first. A page may hold fewer than `limit`, so go on until `next_cursor` is null."""
    refuse_other_formats_options(request, format)
    wanted = await search.prepare(db, partner.id, where)
    if format == "csv":
        return await export.as_csv(db, wanted, delimiter or ",")
    read: search.Read[Any] = store.page_with_payloads if include else store.page
    rows, gave_up_at = await wanted.page(db, read, paging)
    why = await waits.of_runs(db, rows)
    more = await actions.of_runs(db, partner, rows) if include == "actions" else {}

    def shown(run: Any) -> RunSummary:
        if not include:
            return RunSummary.of(run, waiting_for=why.get(run.id))
        kind = RunAndActions if more else RunAndPayload
        return kind.of(run, waiting_for=why.get(run.id), payload=run.payload, **dict(more.get(run.id, ())))

    page = paging.page_by(rows, shown, _position, bool(rows) and rows[-1].has_next)
    if gave_up_at and not page.next_cursor:
        page.next_cursor = cursor_after(*_position(gave_up_at))
    return page


@router.get("/stats")
@needs("read")
async def count_runs(
    db: Db, partner: Partner, where: Where, settings: Annotated[RunnerSettings, provided(RunnerSettings)]
) -> Stats:
    """How many runs are in each state."""
    wanted = await search.prepare(db, partner.id, where)
    counts, more = await wanted.count(db)
    since = await store.sql.complete_since(db, retention=settings.retention)
    return Stats(counts=dict.fromkeys(MOVES, 0) | counts, more=more, complete_since=since)


@router.get("/series")
@needs("read")
async def chart_runs(
    db: Db,
    partner: Partner,
    job: OfJobs = None,
    since: Since = None,
    until: Annotated[Instant | None, Query(description="Due before this.")] = None,
    step: Annotated[Duration | None, Query(description="The length of a period. The default is an hour.")] = None,
) -> series.Series:
    """How many runs were due in each period, and how late they started. The default is the last 24 hours."""
    until = until or datetime.now(UTC)
    since, step = since or until - timedelta(days=1), timedelta(hours=1) if step is None else step
    return await series.read(db, partner.id, await search.job_ids_of(db, partner.id, job), since, until, step)


@router.get("/{id}")
@needs("read")
async def get_run(db: Db, partner: Partner, id: UUID, cursor: Cursor = None) -> RunDetails:
    """A run with its attempts, checks, steps, and what people decided. If those pass 4 MiB, they come in pages."""
    async with db.snapshot() as tx:
        return await details.read(tx, partner.id, id, cursor)
