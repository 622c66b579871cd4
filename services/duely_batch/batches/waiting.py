"""Why a batch that has not ended is not moving, in a sentence."""

from collections.abc import Sequence
from uuid import UUID

from duely_batch.batches.store import ENDED, StoredBatch
from duely_contracts.job_directory import JobDirectory


async def of_running(jobs: JobDirectory, batches: Sequence[StoredBatch]) -> dict[UUID, str]:
    """Only the runner knows."""
    return await jobs.why_waiting({one.id: one.job_id for one in batches if one.pending and one.started})


def of_own(batch: StoredBatch, is_held: bool = False) -> str | None:
    if batch.state in ENDED:
        return None
    if batch.error and batch.error != batch.stop_reason:
        return f"The operator has to step in: {batch.error}."
    if batch.state == "held":
        if batch.uploaded_by and batch.file_rules().second_approver:
            return "A person other than its uploader has to approve it."
        return "A person has to approve it."
    if is_held:
        return "Duely holds all work, since its data may have been restored from a backup."
    if batch.state == "scheduled":
        return f"It starts at {batch.start_at:%Y-%m-%d %H:%M:%S} UTC."
    if batch.unscreened:
        return "It is being compared with other batches."
    return {"received": "Its file is being read.", "gathering": "Its summary is being written."}.get(batch.state)


def of_records(batch: StoredBatch, from_runner: str | None) -> str | None:
    if not batch.waiting or batch.waiting < batch.pending:
        return from_runner
    which = "1 record is" if batch.waiting == 1 else f"{batch.waiting:,} records are"
    return f"{which} waiting for a report or for another try. {from_runner or ''}".rstrip()
