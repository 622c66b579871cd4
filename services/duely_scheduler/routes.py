"""The scheduler's routes."""

from typing import Annotated
from uuid import UUID

from fastapi import Query, Response

from duely_chassis.idempotency import Creating
from duely_chassis.identity import Partner
from duely_chassis.job_directory import Jobs
from duely_chassis.paging import Page, Paging
from duely_chassis.problems import not_found
from duely_chassis.routing import Db, new_router
from duely_scheduler import schedules, ticker
from duely_scheduler.models import NewSchedule, Schedule, State, Tick
from duely_scheduler.schedules import shown, sql

router = new_router("/v1/schedules", "Schedules")
internal = new_router("/internal")


@router.post("", status_code=201, response_model=Schedule)
async def create_schedule(new: NewSchedule, partner: Partner, jobs: Jobs, creating: Creating) -> Response:
    """Run a job at each time that a rule gives. Times before now are not due, except a past `at`, which runs now."""
    job = await jobs.find(partner.id, new.job)
    return await creating.once(partner.id, lambda tx: schedules.create(tx, partner.id, job, new))


@router.get("")
async def list_schedules(
    db: Db,
    partner: Partner,
    paging: Paging,
    job: Annotated[str | None, Query(description="A job's name or id.")] = None,
    state: State | None = None,
    external_id: str | None = None,
) -> Page[Schedule]:
    """Your schedules, newest first."""
    rows = await sql.page(
        db, partner_id=partner.id, job=job, state=state, external_id=external_id, **paging.newest_first()
    )
    return paging.page(rows, shown)


@router.get("/{id}")
async def get_schedule(db: Db, partner: Partner, id: UUID) -> Schedule:
    """One schedule, with its last and next due times."""
    row = await sql.find(db, partner_id=partner.id, id=id)
    if row is None:
        raise not_found("schedule", id)
    return shown(row)


@router.delete("/{id}", status_code=204)
async def delete_schedule(db: Db, partner: Partner, id: UUID) -> None:
    """End the schedule, and cancel its runs that are still waiting. Its past runs stay."""
    async with db.transaction() as tx:
        await schedules.delete(tx, partner.id, id)


@internal.post("/tick")
async def tick(db: Db) -> Tick:
    return await ticker.dispatch_all(db)
