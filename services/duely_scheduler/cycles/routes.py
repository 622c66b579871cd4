"""The routes of a schedule's cycles: those to come, those past, and extra ones."""

from contextlib import suppress
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Path, Query, Response

from duely_contracts.activations import occurrence_run_id
from duely_contracts.identity import Partner
from duely_contracts.job_directory import Jobs
from duely_contracts.payload_schema import check_payload
from duely_platform.audit.entries import record, record_many
from duely_platform.db.database import Transaction
from duely_platform.db.gate import GateClosed, only_while
from duely_platform.http.idempotency import Creating
from duely_platform.http.lanes import LARGE, in_lane
from duely_platform.http.paging import CursorTime, Page, Paging, cursor_after
from duely_platform.http.problems import Problem, not_found
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router
from duely_platform.recovery.routes import OwnRecovery
from duely_recurrence import Occurrence
from duely_scheduler.cycles import backfill, history, overrides, paused, upcoming
from duely_scheduler.cycles.changing import changing, load
from duely_scheduler.cycles.models import Backfill, Backfilled, NewOverride, PastOccurrence, Reason, Upcoming
from duely_scheduler.cycles.times import BEGINNING, LATEST, naming_the_field
from duely_scheduler.recovery import journal
from duely_scheduler.recovery.waiting import UP_TO_DATE
from duely_scheduler.schedules import approval, auditing, payload_checks
from duely_scheduler.schedules import store as schedules

router = new_router("/v1/schedules", "Schedules")

Nominal = Annotated[
    str,
    Path(
        description="As `/upcoming` gives it, or a due time that only one cycle has.", examples=["2030-01-31T09:00:00Z"]
    ),
]


@router.get("/{id}/upcoming")
@needs("read")
async def list_upcoming(
    db: Db,
    partner: Partner,
    id: UUID,
    paging: Paging,
    skipped: Annotated[bool, Query(description="Also list those that an override skips.")] = False,
    in_pauses: Annotated[bool, Query(alias="paused", description="Also list those that a pause skips.")] = False,
) -> Page[Upcoming]:
    """What is to come if nothing is changed, in the order in which it will run. Large payloads shorten a page."""
    due_at, nominal_at, listed = paging.position(tuple[CursorTime, CursorTime, int], (*BEGINNING, 0))
    async with db.snapshot() as tx:
        row = await schedules.existing(tx, partner.id, id)
        (schedule,), _ = await load(tx, [row], row.now)
        # Each page carries how many runs the pages before it have listed, as max_runs counts them.
        row.runs += listed
        with naming_the_field():
            schedule.place()
            since = Occurrence(due_at, nominal_at)
            coming = paused.among_coming(schedule, since) if in_pauses else schedule.coming(since)
            ahead = (one for one in coming if skipped or not one.skip)
            cycles, more = await upcoming.first_of(schedule, ahead, paging.limit)
        listed += sum(paused.will_run(schedule, one) for one in cycles)
        cursor = cursor_after(*cycles[-1].position, listed) if more else None
        return Page(items=await upcoming.shown(tx, schedule, cycles), next_cursor=cursor)


@router.get("/{id}/occurrences")
@needs("read")
async def list_occurrences(
    db: Db, partner: Partner, id: UUID, paging: Paging, recovery: OwnRecovery
) -> Page[PastOccurrence]:
    """The past, latest first: each with its run, or the reason why it was skipped. It outlives the schedule."""
    before_at, before_rank = paging.position(tuple[CursorTime, Reason | Literal[""]], (LATEST, ""))
    row = await schedules.find(db, partner_id=partner.id, id=id)
    if row and row.state == "paused" and (row.paused_until or LATEST) > row.now and not paging.cursor:
        # Dispatch does not wake for a paused schedule, so the skips so far are recorded here.
        with suppress(Problem, GateClosed), only_while(lambda: recovery.is_up_to_date):
            async with db.transaction() as tx, changing(tx, partner.id, id):
                pass
    page = {"before_at": before_at, "before_rank": before_rank, "limit": paging.limit + 1}
    entries = await history.page(db, partner_id=partner.id, id=id, **page)
    if not (entries or paging.cursor or row or await schedules.sql.was_deleted(db, partner_id=partner.id, id=id)):
        raise not_found("schedule", id)

    def shown(entry: history.Entry) -> PastOccurrence:
        return PastOccurrence(
            cycle=entry.cycle,
            nominal_at=entry.nominal_at,
            due_at=entry.due_at,
            run_id=occurrence_run_id(id, entry.nominal_at) if entry.origin else None,
            origin=entry.origin,
            reason=entry.reason,
            until=entry.until,
        )

    return paging.page_by(entries, shown, lambda entry: (entry.nominal_at, entry.rank))


@router.put("/{id}/overrides/{nominal_at}", dependencies=[UP_TO_DATE])
@needs("operate")
async def put_override(
    db: Db, partner: Partner, jobs: Jobs, id: UUID, nominal_at: Nominal, override: NewOverride
) -> Upcoming:
    """Skip, move or change one occurrence. It is a 409 once that has fired."""
    job = None if override.skip else await approval.check_schedule(db, jobs, partner, id)
    if "payload" in override.model_fields_set:
        job = job or await jobs.look_up(partner.id, str((await schedules.existing(db, partner.id, id)).job_id))
        await check_payload(job.payload_schema if job else None, bytes(override.payload))
    async with db.transaction() as tx, changing(tx, partner.id, id) as schedule:
        payload_checks.still_of(schedule, job)
        before = await overrides.shown(tx, schedule, nominal_at)
        after = await overrides.put(tx, schedule, nominal_at, override)
        await record(tx, "schedule.override", id, auditing.override(before), auditing.override(after))
        return after


@router.delete("/{id}/overrides/{nominal_at}", status_code=204, dependencies=[UP_TO_DATE])
@needs("operate")
async def delete_override(db: Db, partner: Partner, jobs: Jobs, id: UUID, nominal_at: Nominal) -> None:
    """Give the occurrence back to the rule. If its own time has passed meanwhile, it runs now."""
    job = await approval.check_schedule(db, jobs, partner, id)
    async with db.transaction() as tx, changing(tx, partner.id, id) as schedule:
        payload_checks.still_of(schedule, job)
        before = await overrides.shown(tx, schedule, nominal_at)
        await overrides.remove(tx, schedule, nominal_at)
        await record(tx, "schedule.remove_override", id, before=auditing.override(before))


@router.post("/{id}/trigger", status_code=201, response_model=PastOccurrence, dependencies=[UP_TO_DATE])
@needs("operate")
async def trigger_schedule(db: Db, partner: Partner, jobs: Jobs, id: UUID, creating: Creating) -> Response:
    """One extra run, now, also while the schedule is paused or done."""
    job = await approval.check_schedule(db, jobs, partner, id)

    async def create(tx: Transaction) -> PastOccurrence:
        async with changing(tx, partner.id, id) as schedule:
            payload_checks.still_of(schedule, job)
            made = backfill.trigger(schedule)
            await record(tx, "schedule.trigger", id, after={"run_id": made.run_id})
            return made

    return await journal.once(creating, partner.id, create)


@router.post("/{id}/backfill", dependencies=[UP_TO_DATE])
@needs("operate")
@in_lane(lambda _: LARGE)
async def backfill_schedule(db: Db, partner: Partner, jobs: Jobs, id: UUID, request: Backfill) -> Backfilled:
    """Run the past occurrences in a range, other than those that ran or that an override skipped."""
    job = None if request.dry_run else await approval.check_schedule(db, jobs, partner, id)
    async with db.transaction() as tx, changing(tx, partner.id, id) as schedule:
        payload_checks.still_of(schedule, job)
        items = await backfill.backfill(tx, schedule, request)
        if not request.dry_run:
            asked = {"from": request.since, "until": request.until}
            await record_many(tx, "schedule.backfill", len(items), asked, subject=id)
        return Backfilled(items=items)
