"""The routes of schedules themselves."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Path, Response

from duely_contracts.identity import Partner
from duely_contracts.job_directory import DRY_RUN_WITH_JOB, Jobs, KnownJob
from duely_contracts.payload_schema import check_payload
from duely_platform.audit.entries import record, record_many
from duely_platform.db.database import Database, Transaction
from duely_platform.http.etags import IfMatch, etag_of
from duely_platform.http.idempotency import Creating
from duely_platform.http.lanes import MEDIUM, by_size, in_lane
from duely_platform.http.paging import Page, Paging
from duely_platform.http.roles import needs
from duely_platform.http.routing import Db, new_router
from duely_platform.http.warnings import Caution
from duely_scheduler.cycles import store as cycles
from duely_scheduler.cycles import upcoming
from duely_scheduler.cycles.changing import catch_up, changing, load
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.models import EditPreview
from duely_scheduler.cycles.times import naming_the_field
from duely_scheduler.outcomes import last_runs
from duely_scheduler.recovery import journal
from duely_scheduler.recovery.waiting import NOT_BEHIND, UP_TO_DATE, OwnWaiting
from duely_scheduler.schedules import (
    approval,
    auditing,
    creation,
    edits,
    listing,
    pauses,
    payload_checks,
    showing,
    store,
    warnings,
)
from duely_scheduler.schedules.bulk import Bulk
from duely_scheduler.schedules.models import (
    NewSchedule,
    NewSchedules,
    Pause,
    PreviewedChanges,
    SavedSchedule,
    Schedule,
    ScheduleChanges,
    Schedules,
)
from duely_scheduler.schedules.timing_models import Preview, PreviewRequest

router = new_router("/v1/schedules", "Schedules")

PauseStart = Annotated[str, Path(description="Its `from`, as `pauses` gives it.", examples=["2030-08-02T00:00:00Z"])]


@router.post("", status_code=201, response_model=SavedSchedule, dependencies=[DRY_RUN_WITH_JOB, NOT_BEHIND])
@needs("operate")
async def create_schedule(
    new: NewSchedule, partner: Partner, jobs: Jobs, creating: Creating, waiting: OwnWaiting
) -> Response:
    """Run a job at each time that a rule gives. Times before now are not due, except a past `at`, which runs now."""
    job = await jobs.find(partner.id, new.job)
    approval.check(partner, job)

    async def create(tx: Transaction) -> SavedSchedule:
        await check_payload(job.payload_schema, bytes(new.payload))
        with naming_the_field():
            schedule, found = await asyncio.to_thread(creation.draft, new, partner.id, job, await cycles.now(tx))
        if not await cycles.insert(tx, [schedule]):
            raise store.taken(new.external_id)
        made = showing.saved(schedule, found)
        await record(tx, "schedule.create", made.id, after=auditing.settings(made, new.model_fields_set))
        return made

    return await journal.once(creating, partner.id, create, waiting.recovery.is_linked)


@router.post("/bulk", status_code=201, response_model=Schedules, dependencies=[NOT_BEHIND])
@needs("operate")
@in_lane(lambda request: by_size(request, least=MEDIUM))
async def create_schedules(
    db: Db, request: NewSchedules, partner: Partner, jobs: Jobs, creating: Creating, waiting: OwnWaiting
) -> Response:
    """Up to 1,000 schedules, all or none. The reply lists those that were made or updated, in the order given.

    An update changes only the fields that its item gives. An error names every bad item, up to 100.
    """
    await waiting.or_refuse(needs_witness=request.on_conflict == "update")
    bulk = Bulk(request, partner.id)
    await bulk.find_jobs(jobs, partner)
    await bulk.check_earlier_jobs(db, jobs, partner)

    async def create(tx: Transaction) -> Schedules:
        reply = await bulk.apply(tx)
        await record_many(
            tx, "schedule.create_many", len(bulk.changes), {"on_conflict": request.on_conflict}, bulk.changes
        )
        return reply

    return await journal.once(creating, partner.id, create, waiting.recovery.is_linked)


@router.post("/preview")
@needs("read")
async def preview_schedule(db: Db, partner: Partner, request: PreviewRequest) -> Preview:
    """The times that a timing gives, before jitter, with the warnings that it would get. Nothing is stored."""
    with naming_the_field():
        return await asyncio.to_thread(creation.preview, request, await cycles.sql.now(db))


@router.get("")
@needs("read")
async def list_schedules(
    db: Db, partner: Partner, paging: Paging, jobs: Jobs, wanted: Annotated[listing.Wanted, Depends()]
) -> Page[Schedule]:
    """Your schedules, newest first. Deleted ones are listed for `state=deleted`, and for a `q` with no `state`."""
    return await listing.page(db, jobs, partner.id, wanted, paging)


@router.get("/totals")
@needs("read")
async def total_schedules(
    db: Db, partner: Partner, jobs: Jobs, wanted: Annotated[listing.Wanted, Depends()]
) -> listing.ScheduleTotals:
    """How many schedules the list has with these filters. Counting stops at 10,000."""
    return await listing.totals(db, jobs, partner.id, wanted)


@router.get("/{id}")
@needs("read")
async def get_schedule(db: Db, partner: Partner, id: UUID) -> Schedule:
    """One schedule, with its last and next due times."""
    row = await store.existing(db, partner.id, id)
    return showing.shown(row, (await last_runs.of(db, [row])).get(id))


@router.patch("/{id}", dependencies=[DRY_RUN_WITH_JOB, UP_TO_DATE])
@needs("operate")
async def edit_schedule(
    db: Db, partner: Partner, jobs: Jobs, id: UUID, changes: ScheduleChanges, if_match: IfMatch
) -> SavedSchedule:
    """Each field given is replaced whole. What is already due runs first, as it was, and no cycle runs twice.

    A 409 if it brings `twice_in_period`, `period_left_out` or `count_restarts`, until `accept` names that warning.
    """
    given, job = await _given(db, id, changes, partner, jobs)
    approval.check(partner, job)
    earlier_job = await approval.check_schedule(db, jobs, partner, id)
    async with db.transaction() as tx, changing(tx, partner.id, id) as schedule:
        payload_checks.still_of(schedule, earlier_job)
        if_match.check(etag_of(id, schedule.row.version))
        before = auditing.settings(showing.saved(schedule, []))
        found = await _edit(tx, schedule, given, job)
        warnings.refuse_unless_accepted(found, given.get("accept", ()))
        await store.save_change(tx, schedule.row)
        await record(tx, "schedule.edit", id, before, auditing.settings(showing.saved(schedule, [])))
    return showing.saved(schedule, found)


@router.post("/{id}/preview")
@needs("read")
async def preview_schedule_edit(
    db: Db, partner: Partner, jobs: Jobs, id: UUID, changes: PreviewedChanges
) -> EditPreview:
    """What would run after a PATCH with this body, beginning with any cycle that would run at once. Changes nothing."""
    given, job = await _given(db, id, changes, partner, jobs)
    async with db.snapshot() as tx:
        row = await store.existing(tx, partner.id, id)
        if (name := given.get("external_id")) and (await store.known(tx, partner.id, [name])).get(name) not in (
            None,
            id,
        ):
            raise store.taken(name)
        (schedule,), downtimes = await load(tx, [row], row.now)
        with naming_the_field():
            catch_up(schedule, downtimes)
            found = await _edit(tx, schedule, given, job)
            ahead, _ = await upcoming.first_of(schedule, schedule.to_run(), given.get("count", 10))
        items = await upcoming.shown(tx, schedule, ahead)
    return EditPreview(items=items, warnings=found, description=schedule.timing.description)


@router.delete("/{id}", status_code=204, dependencies=[NOT_BEHIND])
@needs("operate")
async def delete_schedule(db: Db, partner: Partner, id: UUID, waiting: OwnWaiting) -> None:
    """End the schedule, and cancel its runs that are still waiting. Its history stays, and `q` still finds it."""
    if not waiting.is_open(needs_witness=True) and not await store.find(db, partner_id=partner.id, id=id):
        await waiting.or_refuse(needs_witness=True)  # After a 404, it might yet be read back and run.
    async with db.transaction() as tx:
        last = showing.shown(await store.delete(tx, partner.id, id))
        await record(tx, "schedule.delete", id, before=auditing.settings(last))


@router.post("/{id}/pause", dependencies=[UP_TO_DATE])
@needs("operate")
async def pause_schedule(db: Db, partner: Partner, jobs: Jobs, id: UUID, pause: Pause | None = None) -> Schedule:
    """Cycles that fall due while it is paused are recorded as skips, and do not run later."""
    since, until = (pause.since, pause.until) if pause else (None, None)
    # An end can cut an earlier pause short.
    job = await approval.check_schedule(db, jobs, partner, id) if until is not None else None
    await _change_pauses(db, partner, id, job, "schedule.pause", lambda one: pauses.pause(one, since, until))
    return await get_schedule(db, partner, id)


@router.delete("/{id}/pauses/{start}", status_code=204, dependencies=[UP_TO_DATE])
@needs("operate")
async def call_off_pause(db: Db, partner: Partner, jobs: Jobs, id: UUID, start: PauseStart) -> None:
    """Call off one booked pause, and keep the others."""
    job = await approval.check_schedule(db, jobs, partner, id)
    await _change_pauses(db, partner, id, job, "schedule.call_off_pause", lambda one: pauses.call_off(one, start))


@router.post("/{id}/resume", dependencies=[UP_TO_DATE])
@needs("operate")
async def resume_schedule(db: Db, partner: Partner, jobs: Jobs, id: UUID) -> Schedule:
    """Go on from the next time after now, and call off any pause that is booked. Failures are counted afresh."""
    job = await approval.check_schedule(db, jobs, partner, id)
    await _change_pauses(db, partner, id, job, "schedule.resume", pauses.resume)
    return await get_schedule(db, partner, id)


async def _change_pauses(
    db: Database,
    partner: Partner,
    id_: UUID,
    job: KnownJob | None,
    action: str,
    change: Callable[[LockedSchedule], None],
) -> None:
    async with db.transaction() as tx, changing(tx, partner.id, id_) as schedule:
        payload_checks.still_of(schedule, job)
        before = auditing.pauses(showing.saved(schedule, []))
        change(schedule)
        await store.save_change(tx, schedule.row)
        await record(tx, action, id_, before, auditing.pauses(showing.saved(schedule, [])))


async def _given(
    db: Database, id_: UUID, changes: Any, partner: Partner, jobs: Jobs
) -> tuple[dict[str, Any], KnownJob | None]:
    given = {name: getattr(changes, name) for name in changes.model_fields_set}
    job = await jobs.find(partner.id, given["job"]) if "job" in given else None
    if "payload" in given:
        job = job or await jobs.look_up(partner.id, str((await store.existing(db, partner.id, id_)).job_id))
        await check_payload(job.payload_schema if job else None, bytes(given["payload"]))
    return given, job


async def _edit(
    tx: Transaction, schedule: LockedSchedule, given: dict[str, Any], job: KnownJob | None
) -> list[Caution]:
    earlier_job = schedule.row.job_id
    found = await asyncio.to_thread(edits.edit, schedule, given, job if "job" in given else None)
    payload_checks.still_of(schedule, job)
    if job and job.id != earlier_job:
        await payload_checks.check_all(tx, schedule, job)
    return found
