"""What a restored scheduler reads back, in order, and what it does last."""

import asyncio
from typing import Any
from uuid import UUID

from msgspec import Struct

from duely_bus.recall import Recall
from duely_contracts.topics import ACTIVATIONS, EVENTS, SCHEDULES
from duely_platform.db.sql import load_sql
from duely_platform.recovery.findings import MOST_SUBJECTS, Finding, add_to_do
from duely_platform.recovery.hold import Recovery
from duely_scheduler.cycles import downtime
from duely_scheduler.dispatch import ticker
from duely_scheduler.recovery import changes, events, recalled, runs
from duely_scheduler.schedules.row import CHANGE_FORGOTTEN, MADE_TWICE

sql = load_sql(__file__, "catching_up")

_NOT_READ_BACK = (
    "No stream holds all that partners did to their schedules in the forgotten stretch. A schedule that was deleted, "
    "paused, skipped or edited in it runs as it was before, and one that was made in it is gone. Have partners do "
    "these again before you resume: the waiting runs of a schedule that they pause or retime then go to review. A lost "
    "`at` schedule or trigger may have run, as may a cycle that an override brought forward, so they must look first."
)
_LAST_MOMENTS = (
    "Schedules were read back from Kafka, but not a change that had yet to reach it, which usually takes under a "
    "second. Have partners look at what they changed just before the failure, or while Kafka was down."
)
_STOPPED = (
    "These schedules were changed in the forgotten stretch, and the change could not be read back. They are paused. "
    "Have their partners put them right and resume them."
)
_MISSED = (
    "These schedules have cycles that were recorded as missed, as their `on_missed` asks, and will not be called. "
    "Some may have run before the restore. Backfill those that are still wanted."
)
_MADE_TWICE = (
    "These schedules were made by a request that repeated a forgotten one, with the same Idempotency-Key or "
    "`external_id`. They are paused, and each one's `error` names the first, which goes on and has the `external_id`. "
    "Have their partners delete one of the two."
)
_DUE = (
    "These schedules have cycles that fell due, and that are not dispatched before the resume, since this Kafka may be "
    "the wrong one. Their `on_missed` then decides. Look in their history afterwards, and backfill what is wanted."
)


class _Listed(Struct):
    id: UUID
    partner_id: UUID
    external_id: str | None
    total: int


_stopped = sql.rows("stopped", _Listed)
_missed = sql.rows("missed", _Listed)
_due = sql.rows("due", _Listed)

RECALLS: list[Recall[Any]] = [
    Recall(SCHEDULES, changes.recall),
    Recall(ACTIVATIONS, runs.recall),
    Recall(EVENTS, events.recall),
]


async def finish(recovery: Recovery, finding: Finding) -> None:
    """Dispatches what has fallen due, so that the runs in doubt and the missed cycles are known before the resume."""
    db = recovery.db
    # The downtime ends at dispatch's first sign of life, which can come after the finding.
    until = await downtime.note_dispatch(db, None)
    while recovery.is_linked and await sql.is_due_by(db, until=until):
        seconds = await ticker.dispatch_or_wait(db)
        await asyncio.sleep(seconds)
    # Where Kafka has only dropped messages, the database has forgotten nothing.
    if any(one.cause != "dropped_messages" for one in recovery.findings if not one.caught_up):
        if recovery.can_recall_all(finding):
            await add_to_do(db, finding, "last_schedule_changes", _LAST_MOMENTS)
        else:
            await add_to_do(db, finding, "forgotten_schedule_changes", _NOT_READ_BACK)
    due = [] if recovery.is_linked else await _due(db, until=until, most=MOST_SUBJECTS)
    for code, message, rows in (
        ("paused_schedules", _STOPPED, await _stopped(db, error=CHANGE_FORGOTTEN, most=MOST_SUBJECTS)),
        ("schedules_made_twice", _MADE_TWICE, await _stopped(db, error=MADE_TWICE, most=MOST_SUBJECTS)),
        ("missed_cycles", _MISSED, await _missed(db, since=finding.since, most=MOST_SUBJECTS)),
        ("due_cycles", _DUE, due),
    ):
        if rows:
            names = [recalled.named(row.id, row.partner_id, row.external_id) for row in rows]
            await add_to_do(db, finding, code, message, names, rows[0].total)
