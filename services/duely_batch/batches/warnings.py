"""What a person should know of a batch that was accepted."""

from math import ceil

from duely_batch.batches.store import ENDED, StoredBatch
from duely_batch.pipeline.sending import WINDOW
from duely_batch.storage.chunks import MOST_RECORDS
from duely_platform.http.warnings import Caution


def warnings_of(batch: StoredBatch) -> list[Caution]:
    found = batch.noted_warnings()
    # A record with an outcome shows that the job has been resumed.
    if (
        batch.job_paused
        and batch.pending - batch.waiting + batch.duplicates == batch.total
        and batch.state not in ENDED
        and not batch.redrive
    ):
        found["job_paused"] = (
            f"The job {batch.job} was paused when this file came. No record runs until the job is resumed."
        )
    if batch.calls_before_expiry is not None and _most_waiting(batch) > batch.calls_before_expiry:
        found["records_may_expire"] = (
            f"The job {batch.job} makes its calls too slowly to start all of these records before they expire, "
            "so some may fail without running. Give it more calls a second or a later expiry, and redrive any that do."
        )
    return [Caution(code=code, detail=detail) for code, detail in found.items()]


def _most_waiting(batch: StoredBatch) -> int:
    """A call's time to expiry starts only when it is handed to the runner."""
    return min(ceil(batch.total / batch.records_per_call), WINDOW * ceil(MOST_RECORDS / batch.records_per_call))
