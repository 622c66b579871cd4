"""Puts runs in doubt that a restore may have forgotten a call for. Whoever has locked runs comes here first.

It is done when a run is next moved, and so also covers one that arrives, or is retried, long after the resume.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar, cast
from uuid import UUID

from msgspec import Struct

from duely.registry import HANDLERS
from duely_hosting.replayable import is_replayable
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_runner.jobs.store import by_ids, rules_of
from duely_runner.policy import settle
from duely_runner.policy.run import Rules, Run
from duely_runner.policy.states import ENDED, IN_LINE
from duely_runner.queue import moves

sql = load_sql(__file__, "doubts")

Locked = TypeVar("Locked", bound=Run)


class Stretch(Struct):
    """What the findings say. Those that were resumed with `nothing_lost` say nothing."""

    until: datetime | None  # the runner may have forgotten any call up to this
    # Another service may send work again which is so old that the runner has removed its run.
    others_until: datetime | None
    removed_before: datetime | None
    sequence_floor: int
    is_held: bool

    def covers(self, run: Run) -> bool:
        return self.until is not None and run.callable_from <= self.until

    def doubt_for(self, run: Run) -> datetime | None:
        """The end of the stretch that the run has still to be doubted for."""
        until = self.until if self.covers(run) else None
        is_new_here = run.rules is None and (run.schedule_id or run.batch_id)
        if is_new_here and self.others_until and self.removed_before:
            is_unknown = run.callable_from <= min(self.others_until, self.removed_before)
            until = max(until or self.others_until, self.others_until) if is_unknown else until
        return until if until and (run.doubted_until is None or run.doubted_until < until) else None


class _Recalled(settle.Recalled, frozen=True, gc=False):
    run_id: UUID


class _Job(NamedTuple):
    rules: Rules
    replayable: bool
    timeout: timedelta


read_stretch = sql.one_row("stretch", Stretch)
_recalled = sql.rows("recalled", _Recalled)


async def without_new_doubts(tx: Transaction, runs: Sequence[Locked], now: datetime) -> list[Locked]:
    """For a loop, which finds the others again when they are due."""
    weighed = await weigh(tx, runs, now)
    return [after for before, after in zip(runs, weighed, strict=True) if after.lease_token == before.lease_token]


async def weigh(
    tx: Transaction, runs: Sequence[Locked], now: datetime, *, to_cancel: bool = False, only_recall: bool = False
) -> list[Locked]:
    """The runs as they are stored afterwards. One that has changed has a new lease token.

    A hold may end with `nothing_lost`. So until it ends, a run that is `to_cancel` is only marked as cancelling.
    """
    stretch = await read_stretch(tx)
    if not (suspects := [run for run in runs if stretch.covers(run) or stretch.doubt_for(run)]):
        return list(runs)
    jobs = await _jobs_of(tx, suspects)
    blind_from = stretch.sequence_floor if only_recall else None
    known = await _recall(tx, [run for run in suspects if stretch.covers(run)], jobs, now, blind_from)
    current: dict[UUID, Run] = {}
    changes, history = [], []
    for stored in suspects:
        run = known.get(stored.id, stored)
        current[run.id] = run = run.but(sequence=max(run.sequence, stretch.sequence_floor - 1))
        # What was published shows a loss, whatever the operator goes on to say.
        until = stretch.until if run.id in known else None if only_recall else stretch.doubt_for(run)
        if until and run.state in ENDED - {"failed"}:
            current[run.id] = run.but(doubted_until=until)  # so that a dispute is not taken for a restore's doubt
        if until is None or run.state in ENDED or (run.lease_until and run.lease_until >= now):
            continue
        if to_cancel and stretch.is_held and run.state in IN_LINE and run.id not in known:
            changes.append((run, run.but(cancelling=True, sequence=stored.sequence)))
            continue
        job = jobs[run.job_id]
        changes.append((run, settle.doubt(run, job.rules, job.replayable, until, until + job.timeout, now)))
        history += [_cut_short(stored)] if stored.lease_until else []
    current |= {run.id: run for run in await moves.save(tx, changes, now, history)}
    return [cast(Locked, current.get(run.id, run)) for run in runs]


async def _recall(
    tx: Transaction, runs: Sequence[Run], jobs: dict[UUID, _Job], now: datetime, blind_from: int | None
) -> dict[UUID, Run]:
    """Returns those of which Kafka had news. A sequence from `blind_from` up was given before Kafka had been read."""
    said = {row.run_id: row for row in await _recalled(tx, ids=[run.id for run in runs])}
    changes = []
    for run in runs:
        job, moved_blindly = jobs[run.job_id], blind_from is not None and run.sequence >= blind_from
        if run.id in said and (after := settle.recall(run, said[run.id], job.rules, job.replayable, moved_blindly)):
            changes.append((run, after))
    if changes:
        await moves.save_recalled(tx, changes, now)
        # They have been undone, so a retry must not take them for finished.
        await sql.remove_steps(tx, ids=[run.id for run, after in changes if run.step_state and after.state == "failed"])
    return {after.id: after for _, after in changes}


async def _jobs_of(tx: Transaction, runs: Sequence[Run]) -> dict[UUID, _Job]:
    jobs = {}
    for row in await by_ids(tx, ids=list({run.job_id for run in runs})):
        handler = HANDLERS.get(row.handler or "")
        jobs[row.id] = _Job(rules_of(row), handler is not None and is_replayable(handler.function), row.timeout)
    return jobs


def _cut_short(run: Run) -> moves.Entry:
    kind, outcome = ("attempt", "ambiguous") if run.state == "started" else ("check", "unknown")
    error, later_try = "a restore has forgotten how it ended", run.try_number if run.try_number > 1 else None
    return moves.Entry(run.id, kind, run.attempt, run.claimed_at, outcome, error=error, try_number=later_try)
