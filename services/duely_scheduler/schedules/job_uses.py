"""A job's schedules when it is deleted: counted, deleted with it, or paused if they are found to have outlived it."""

from functools import partial
from uuid import UUID

from duely_contracts.job_directory import JobDirectory
from duely_contracts.job_uses import PATH, DeletedJobWatch, Removal, Uses
from duely_platform.audit.entries import record_many
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router
from duely_platform.recovery.hold import Recovery
from duely_platform.work.loops import Loop
from duely_scheduler.recovery.waiting import NOT_BEHIND
from duely_scheduler.schedules import own_pauses, store
from duely_scheduler.schedules.row import JOB_DELETED, TimedSubject

sql = load_sql(__file__, "job_uses")
router = new_router(PATH)

_ROWS = 1000
_pause = sql.rows("pause", TimedSubject)


@router.get("/{job_id}")
async def count_schedules(db: Db, partner_id: UUID, job_id: UUID) -> Uses:
    return Uses(count=await sql.count(db, partner_id=partner_id, job_id=job_id))


@router.delete("/{job_id}", dependencies=[NOT_BEHIND])
async def delete_schedules(db: Db, partner_id: UUID, job_id: UUID) -> Removal:
    async with db.transaction() as tx:
        ids = await sql.some(tx, partner_id=partner_id, job_id=job_id, limit=_ROWS)
        deleted = await store.delete_all(tx, partner_id, await sql.lock(tx, ids=ids, job_id=job_id))
        await record_many(tx, "schedule.delete_many", deleted, {"job_id": job_id}, subject=job_id)
    return Removal(more=len(ids) == _ROWS)


def watch(recovery: Recovery, jobs: JobDirectory) -> Loop:
    db = recovery.db
    watching = DeletedJobWatch(jobs, partial(sql.jobs_named, db), partial(_pause_some, db))
    return Loop("scheduler.deleted_jobs", recovery.once_caught_up(watching.one_pass))


async def _pause_some(db: Database, job_id: UUID) -> bool:
    """Not deleted: nobody asked for that, and each can be given another job."""
    async with db.transaction() as tx:
        paused = await _pause(tx, job_id=job_id, error=JOB_DELETED, limit=_ROWS)
        await own_pauses.announce(tx, [(one, one.now, JOB_DELETED) for one in paused])
    return len(paused) == _ROWS
