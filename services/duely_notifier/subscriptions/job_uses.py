"""A job's subscriptions when it is deleted: counted, deleted with it, or disabled if they have outlived it."""

from functools import partial
from uuid import UUID

from duely_contracts.job_directory import JobDirectory
from duely_contracts.job_uses import PATH, DeletedJobWatch, Removal, Uses
from duely_platform.audit import entries as audit
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router
from duely_platform.work.loops import Loop

sql = load_sql(__file__, "job_uses")
router = new_router(PATH)


@router.get("/{job_id}")
async def count_subscriptions(db: Db, partner_id: UUID, job_id: UUID) -> Uses:
    return Uses(count=await sql.count(db, partner_id=partner_id, job_id=job_id))


@router.delete("/{job_id}")
async def delete_subscriptions(db: Db, partner_id: UUID, job_id: UUID) -> Removal:
    # A partner has at most a thousand.
    async with db.transaction() as tx:
        count = await sql.delete(tx, partner_id=partner_id, job_id=job_id)
        await audit.record_many(tx, "subscription.delete_many", count, {"job_id": job_id})
    return Removal(more=False)


def watch(db: Database, jobs: JobDirectory) -> Loop:
    async def disable(job_id: UUID) -> bool:
        await sql.disable(db, job_id=job_id)
        return False

    return Loop("notifier.deleted_jobs", DeletedJobWatch(jobs, partial(sql.jobs_named, db), disable).one_pass)
