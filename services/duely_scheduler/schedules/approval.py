"""`second_approver`: only an admin key may make, repeat or change the orders of such a job. Any may stop them."""

from uuid import UUID

from duely_contracts.identity import Identity
from duely_contracts.job_directory import JobDirectory, KnownJob
from duely_platform.db.database import Database
from duely_platform.http.problems import Problem
from duely_scheduler.schedules import store


def refusal(partner: Identity, job: KnownJob | None) -> str | None:
    if not (job and job.files.second_approver) or partner.role == "admin":
        return None
    why = f"{job.name} has second_approver, so making or changing its orders needs the role admin"
    return f"job: {why}, and this key's role is {partner.role}"


def check(partner: Identity, job: KnownJob | None) -> None:
    if why := refusal(partner, job):
        raise Problem(403, why)


async def check_schedule(db: Database, jobs: JobDirectory, partner: Identity, id_: UUID) -> KnownJob | None:
    """Returns the job that was checked, if any, for `still_of` once the schedule is locked."""
    if partner.role == "admin":
        return None
    job = await jobs.look_up(partner.id, str((await store.existing(db, partner.id, id_)).job_id))
    check(partner, job)
    return job
