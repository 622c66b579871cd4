"""Catches up with the forgotten stretch: how runs ended, which jobs were paused, and what is lost."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from msgspec import Struct

from duely_bus.recall import Recall
from duely_contracts.batches import Results, record_run_id
from duely_contracts.events import Event
from duely_contracts.topics import BATCH_RESULTS, EVENTS
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import columns, load_sql
from duely_platform.json_text import as_text
from duely_platform.recovery.findings import MOST_SUBJECTS, Finding, add_to_do
from duely_runner.restores import sweep

sql = load_sql(__file__, "recall")

_AT_ONCE = 10_000

_ALWAYS = {
    "job_changes": "The runner has forgotten the jobs that were made, edited or deleted in the stretch, and rotated "
    "secrets. Have partners redo these before you resume, so that each check asks the right endpoint.",
    "run_decisions": "The runner may have forgotten cancellations, retries, resolutions and reports. Before you "
    "resume, have partners cancel again what must not run, and send their reports again.",
    "one_off_runs": "One-off runs that were made in the stretch are lost. Have partners look in their own records "
    "before they send one again, and use its old Idempotency-Key.",
}
_LOST = {
    "lost_jobs": "These jobs are lost, and their work has become dead letters. Make each again, and replace the "
    "schedules and subscriptions that name it, since it gets a new id.",
    "lost_runs_unfinished": "These one-off runs are lost, and were not seen to end. Have their partners find out "
    "whether each took effect, and send it again under its old Idempotency-Key.",
    "lost_runs_ended": "These one-off runs have ended as shown, but their records are lost. Do not start those that "
    "are done again under a new Idempotency-Key.",
    "runner_dead_letters": "Work of the stretch could not be taken again, and is in these dead letters. It may have "
    "been paid already, so compare it with the partners' records before you repeat it.",
}


class _Said(NamedTuple):
    """A row of `recalled`."""

    run_id: UUID
    partner_id: UUID | None
    sequence: int
    state: str
    attempt: int
    error: str | None
    result: str | None = None
    at: datetime | None = None
    until: datetime | None = None
    try_number: int = 1
    declined_try: int | None = None
    job_id: UUID | None = None
    job: str | None = None
    is_one_off: bool = False
    external_id: str | None = None


class _Lost(Struct):
    code: str
    count: int
    subjects: list[str]


_lost = sql.rows("lost", _Lost)


async def _take_events(tx: Transaction, finding: Finding, events: Sequence[Event]) -> None:
    if said := [_of_event(event) for event in events if event.type.startswith("run.")]:
        await sql.keep_latest(tx, **columns(_Said._fields, said))
    for event in events:
        if event.type in ("job.paused", "job.resumed"):
            await sql.set_paused(tx, id=event.subject, paused=event.type == "job.paused", sequence=event.data.sequence)


def _of_event(event: Event) -> _Said:
    data, what = event.data, event.type.removeprefix("run.")
    try_number = data.try_number or 1
    return _Said(
        *(event.subject, event.partnerid, data.sequence),
        # What followed the decline is in the next event, if that was published.
        state="reconciling" if what == "declined" else what,
        attempt=data.attempt or 0,
        error=data.error,
        at=event.time,
        until=None if what == "declined" else data.until,
        try_number=try_number,
        declined_try=try_number if what == "declined" else None,
        job_id=data.job_id,
        job=data.job,
        is_one_off=not (data.schedule_id or data.batch_id),
        external_id=data.external_id,
    )


async def _take_results(tx: Transaction, finding: Finding, messages: Sequence[Results]) -> None:
    """A batch's records send no events."""
    for message in messages:
        said = [
            _Said(
                record_run_id(message.batch_id, one.index, one.redrive),
                *(message.partner_id, one.sequence, one.state, int(not one.unsent), one.error),
                result=None if (result := as_text(one.result)) == "null" and one.state != "done" else result,
            )
            for one in message.results
        ]
        if said:
            await sql.keep_latest(tx, **columns(_Said._fields, said))


RECALLS: list[Recall[Any]] = [Recall(EVENTS, _take_events), Recall(BATCH_RESULTS, _take_results)]


async def finish_catching_up(db: Database, finding: Finding) -> None:
    if not await sql.has_forgotten(db):
        return
    after = UUID(int=0)
    while ids := await sql.recalled_ids(db, after=after, limit=_AT_ONCE):
        await sweep.weigh_each(db, ids, only_recall=True)
        after = ids[-1]
    for lost in await _lost(db, since=finding.since, most=MOST_SUBJECTS):
        await add_to_do(db, finding, lost.code, _LOST[lost.code], lost.subjects, lost.count)
    for code, message in _ALWAYS.items():
        await add_to_do(db, finding, code, message)
