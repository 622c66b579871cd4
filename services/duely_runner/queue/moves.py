"""The only place where runs change: each move is stored with the events and batch results that it causes."""

import collections
from collections import defaultdict
from collections.abc import Container, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from msgspec import Raw
from prometheus_client import Counter

from duely_bus import outbox
from duely_contracts import event_packs
from duely_contracts.batches import Result, Results
from duely_contracts.events import EventData
from duely_contracts.outcomes import Outcomes, RunNews
from duely_contracts.topics import BATCH_RESULTS, EVENTS, OUTCOMES
from duely_platform.db.database import Transaction
from duely_platform.db.sql import columns, load_sql
from duely_platform.json_text import LARGEST
from duely_runner.job_metrics import BY_JOB
from duely_runner.policy.run import Run
from duely_runner.policy.states import ENDED, MOVES
from duely_runner.queue import tables

sql = load_sql(__file__, "moves")

READY = "runs"
RELEASE = "release"
WAKE = "wake"
# Of payloads or results, in one transaction of the worker.
MOST_BYTES = 4 * 1024 * 1024
MOVED = Counter("duely_run_moves", "Runs that entered each state.", ["state"])

# Anything later is found by the next look for runs to wake.
_SOON = timedelta(seconds=1)
_NEWS_AT_ONCE = 1000


class Entry(NamedTuple):
    """A row of `history`."""

    run_id: UUID
    kind: str
    attempt: int
    started_at: datetime | None
    outcome: str | None = None
    status: int | None = None
    error: str | None = None
    job_version: int | None = None
    key_id: UUID | None = None
    decided_by: str | None = None
    note: str | None = None
    try_number: int | None = None  # None for the first
    key_name: str | None = None


async def save(
    tx: Transaction, moves: Sequence[tuple[Run, Run]], now: datetime, history: Sequence[Entry] = ()
) -> list[Run]:
    """Store each (before, after), and return the runs as stored. The caller holds the rows' locks."""
    if not moves:
        return []
    stored, moved, declined, reopened = [], [], [], set()
    for before, after in moves:
        if after.try_end and after.is_declined and not _knew_of_decline(before):
            after = after.but(sequence=after.sequence + 1)
            declined.append(after)
        if after.state != before.state:
            if after.state not in MOVES[before.state]:
                raise ValueError(f"run {before.id} may not go from {before.state} to {after.state}")
            after = after.but(sequence=after.sequence + 1)
            moved.append(after)
            if before.finished_at:
                reopened.add(after.id)
        elif after.ready_at != before.ready_at:
            tx.wake(READY)
        if after.wake_at and after.wake_at < now + _SOON:
            tx.wake(WAKE)
        stored.append(after)
    await tables.write(tx, [(before, after) for (before, _), after in zip(moves, stored, strict=True)])
    if history:
        await sql.add_history(tx, now=now, **columns(Entry._fields, history))
    await _send_events(tx, [("run.declined", run) for run in declined if run.batch_id is None], now)
    await announce(tx, moved, now, reopened)
    return stored


async def save_recalled(tx: Transaction, moves: Sequence[tuple[Run, Run]], now: datetime) -> None:
    """Each stands for moves that were forgotten. Their events have been published, but what follows those may not."""
    await tables.write(tx, moves)
    await tell_services(tx, [after for _, after in moves], now)


def _knew_of_decline(run: Run) -> bool:
    return run.is_declined or run.disputed or bool(run.put_off_until and run.try_end)


async def announce(tx: Transaction, runs: Sequence[Run], now: datetime, reopened: Container[UUID] = ()) -> None:
    """An event for each run's state. A batch's record sends results instead, and an event only for a late surprise."""
    told = [run for run in runs if run.batch_id is None or run.id in reopened or run.state == "reversed"]
    await _send_events(tx, [(f"run.{run.state}", run) for run in told], now)
    await tell_services(tx, runs, now)
    BY_JOB.count(runs)
    for state, count in collections.Counter([run.state for run in runs]).items():
        MOVED.labels(state).inc(count)


async def tell_services(tx: Transaction, runs: Sequence[Run], now: datetime) -> None:
    """The scheduler and the batch service keep the highest sequence, so this is safe to repeat."""
    results: dict[tuple[UUID, UUID], list[Result]] = defaultdict(list)
    news: dict[UUID, list[RunNews]] = defaultdict(list)
    for run in runs:
        # A start is no news: the scheduler knows already that the run is unfinished.
        if run.schedule_id and run.nominal_at and run.state != "started":
            news[run.partner_id].append(RunNews(run.schedule_id, run.nominal_at, run.sequence, run.state, run.due_at))
        if run.ready_at:
            tx.wake(READY)
        elif run.state in ENDED or run.state == "needs_review" or run.wake_at:
            if run.batch_id:
                results[run.batch_id, run.partner_id].append(_result(run))
            elif run.schedule_id and not run.wake_at:
                tx.wake(RELEASE)
    messages = [
        Results(batch_id, group, partner_id)
        for (batch_id, partner_id), own in results.items()
        for group in outbox.in_groups(own, lambda one: len(one.result) + 6 * len(one.error or "") + 100, LARGEST)
    ]
    await outbox.send(tx, BATCH_RESULTS, messages)
    packed = [
        Outcomes(partner_id, now, own[start : start + _NEWS_AT_ONCE])
        for partner_id, own in news.items()
        for start in range(0, len(own), _NEWS_AT_ONCE)
    ]
    await outbox.send(tx, OUTCOMES, packed)


async def _send_events(tx: Transaction, told: list[tuple[str, Run]], now: datetime) -> None:
    events = [((type, run.partner_id, now), _data(type, run)) for type, run in told]
    await outbox.send_encoded(tx, EVENTS.name, event_packs.packed(events))


def _data(type: str, run: Run) -> EventData:
    return EventData(
        sequence=run.sequence,
        job_id=run.job_id,
        job=run.job,
        run_id=run.id,
        schedule_id=run.schedule_id,
        batch_id=run.batch_id,
        external_id=run.external_id,
        nominal_at=run.nominal_at,
        due_at=run.due_at,
        until=run.wait_ends_at if type == "run.waiting" else run.wake_at,
        attempt=run.attempt or None,
        try_number=run.try_number if run.try_number > 1 or run.is_declined or run.wake_at else None,
        error=None if run.state == "started" else run.error,
        labels=run.label_pairs if run.labels else None,
    )


def _result(run: Run) -> Result:
    state: Any = "waiting" if run.wake_at else run.state
    result = Raw(run.result if run.state in ("done", "failed") and run.result else "null")
    unsent = run.attempt == 0 and not run.doubted
    return Result(run.record_index or 0, run.redrive or 0, run.sequence, state, result, run.error, unsent)
