"""The rule that a file runs only once a key other than its uploader's has approved it.

It applies if the job had it when the file came, or has it now.
"""

from uuid import UUID

from duely_batch.batches.store import StoredBatch
from duely_contracts.identity import Identity
from duely_contracts.job_directory import JobDirectory
from duely_platform.http.problems import Problem


async def job_asks(jobs: JobDirectory, batch: StoredBatch) -> bool:
    """Whether its job has the rule now. A 503 if the runner cannot say."""
    job = await jobs.look_up(batch.partner_id, str(batch.job_id))
    return job is not None and job.files.second_approver


async def applies(jobs: JobDirectory, batch: StoredBatch) -> bool:
    return batch.file_rules().second_approver or await job_asks(jobs, batch)


def is_met(batch: StoredBatch) -> bool:
    return batch.approved_at is not None and not is_own(batch, batch.approved_by)


def is_own(batch: StoredBatch, key_id: UUID | None) -> bool:
    return key_id is not None and key_id == batch.uploaded_by


async def check_approval(jobs: JobDirectory, batch: StoredBatch, caller: Identity) -> None:
    """If the job gains the rule after this check, the batch is held again before it starts."""
    if is_own(batch, caller.key_id) and await applies(jobs, batch):
        raise Problem(
            403,
            "this key uploaded the file, and its job has second_approver; "
            "approving it needs another key with the role approve or admin",
        )


def check_redrive(batch: StoredBatch, caller: Identity) -> None:
    """A stop withdraws the approval, whoever made it: an approver cannot stop a batch that is stopped already."""
    if (is_met(batch) and not batch.stop) or (caller.role == "admin" and not is_own(batch, caller.key_id)):
        return
    cause = "was stopped" if batch.stop else "was not approved by a second key"
    raise Problem(
        403,
        f"the batch {cause}, and its job has second_approver, so a redrive needs the role admin and a key that did "
        "not upload it; or upload its summary as a new batch, and have that approved",
    )
