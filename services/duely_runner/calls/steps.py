"""Stores a handler's steps. Like an outcome, a step can be written only with the run's current lease token."""

import asyncio
from collections.abc import Awaitable
from functools import partial
from uuid import UUID

from msgspec import Struct

from duely_hosting.journal import Interrupted, Journal
from duely_hosting.step_state import Entry, StepState
from duely_hosting.steps import Steps
from duely_platform.db.database import Database, Transaction
from duely_platform.db.errors import is_fault
from duely_platform.db.sql import load_sql
from duely_runner.policy.run import Run
from duely_runner.queue.claim import Claim

sql = load_sql(__file__, "steps")

_RETRY_SECONDS = 0.2


class _FinishedStep(Struct):
    name: str
    result: str


_finished = sql.rows("finished", _FinishedStep)


async def load_steps(db: Database, claim: Claim) -> Steps:
    run = claim.run
    rows = await _finished(db, run_id=run.id, with_undone=run.steps.is_undoing) if run.lease_token > 1 else []
    journal = Journal(run.steps, partial(_store, db, claim))
    results = {row.name: row.result for row in rows}
    return Steps(journal, results, run.state == "reconciling", claim.job.rules.idempotent, run.try_number > 1)


async def store_verdict(tx: Transaction, before: Run, after: Run, applied: bool, result: str | None) -> None:
    """Bring a locked run's steps into line with what a person or a report has just made of its step state."""
    for entry in before.steps.entries_to(after.steps, applied, result):
        await _write(tx, before.id, None, entry, after.steps)


async def _store(db: Database, claim: Claim, entry: Entry, state: StepState) -> None:
    """Each write can be repeated, so it is tried again until the deadline."""
    name, clock = entry.step.name, asyncio.get_running_loop().time
    while True:
        try:
            is_ours = await _write(db, claim.run.id, claim.run.lease_token, entry, state)
            break
        except Exception as error:
            if is_fault(error) or clock() >= claim.deadline:
                raise Interrupted(f"step {name} could not be stored") from error
            await asyncio.sleep(_RETRY_SECONDS)
    if not is_ours:
        raise Interrupted("this attempt has lost its lease")
    # The intent may have been stored just before a freeze, and judged not applied since.
    if entry.what in ("begun", "undo_begun") and clock() >= claim.deadline:
        raise Interrupted(f"the deadline passed before step {name} began")


def _write(
    db: Database | Transaction, run_id: UUID, lease_token: int | None, entry: Entry, state: StepState
) -> Awaitable[bool]:
    step = entry.step
    # One with an undo has an effect, though it is safe to repeat.
    facts = {"name": step.name, "once": step.once, "repeatable": step.is_repeatable and not step.has_undo}
    written: Awaitable[bool] = sql.write_if_ours(
        db,
        run_id=run_id,
        lease_token=lease_token,
        step_state=state.text(),
        what=entry.what,
        result=entry.result,
        **facts,
    )
    return written
