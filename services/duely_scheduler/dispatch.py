"""The dispatch pass: one transaction that fires due schedules and moves them on. Any number may run at once."""

import logging
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import Raw
from prometheus_client import Counter

from duely_bus import outbox
from duely_chassis.database import Database, Row, Transaction
from duely_chassis.loops import describe
from duely_chassis.sql import load_sql
from duely_messages.activations import Activation, occurrence_run_id
from duely_messages.events import Event, EventData, new_event
from duely_messages.topics import ACTIVATIONS, EVENTS
from duely_scheduler.events import schedule_event
from duely_scheduler.models import State
from duely_scheduler.timing import Timing

log = logging.getLogger(__name__)
sql = load_sql(__file__, "dispatch")

PASS_ROWS = 1000
PASS_BYTES = 4 * 1024 * 1024

DISPATCHED = Counter("duely_occurrences_dispatched", "Occurrences that this process handed to the runner.")


class Pass(NamedTuple):
    advanced: int
    dispatched: int


class _Step(NamedTuple):
    """Where a schedule stands once its due occurrence has fired."""

    state: State
    nominal_at: datetime | None = None
    due_at: datetime | None = None
    error: str | None = None


async def dispatch(db: Database, now: datetime | None = None) -> Pass:
    """Fire one occurrence of each of the schedules that have been due longest. `now` is Postgres's unless given."""
    async with db.transaction() as tx:
        due = await sql.lock_due(tx, now=now, limit=PASS_ROWS, bytes=PASS_BYTES)
        dispatched = await _fire(tx, due, due[0]["now"]) if due else 0
    DISPATCHED.inc(dispatched)
    return Pass(len(due), dispatched)


async def _fire(tx: Transaction, due: Sequence[Row], now: datetime) -> int:
    steps = _steps(due)
    activations = [_activation(row) for row in due]
    repeats = set(
        await sql.record_and_advance(
            tx,
            ids=[row["id"] for row in due],
            run_ids=[activation.run_id for activation in activations],
            states=[step.state for step in steps],
            nominal_ats=[step.nominal_at for step in steps],
            due_ats=[step.due_at for step in steps],
            errors=[step.error for step in steps],
        )
    )
    fired = [(row, activation) for row, activation in zip(due, activations, strict=True) if row["id"] not in repeats]
    events = [_scheduled(activation, row["job"], now) for row, activation in fired]
    events += [
        schedule_event(step.state, row, now, step.error)
        for row, step in zip(due, steps, strict=True)
        if step.state != "active"
    ]
    await outbox.send(tx, EVENTS, events)
    await outbox.send(tx, ACTIVATIONS, [activation for _, activation in fired])
    return len(fired)


def _steps(due: Sequence[Row]) -> list[_Step]:
    """Standing orders bunch up on a few rules, so each distinct one is computed once."""
    known: dict[object, _Step] = {}
    steps = []
    for row in due:
        timing, fired = Timing.stored(row), row["next_nominal_at"]
        key = (timing.once_started(), fired)
        if key not in known:
            known[key] = _step(timing, fired)
        steps.append(known[key])
    return steps


def _step(timing: Timing, fired: datetime) -> _Step:
    try:
        following = timing.after(fired)
    except Exception as error:
        # Such as a zone that a later tzdata dropped. It must not fail the pass for everyone else.
        log.warning("pausing the schedules of a rule that cannot be advanced: %s", describe(error))
        return _Step("paused", error=describe(error))
    return _Step("active", *following) if following else _Step("done")


def _activation(row: Row) -> Activation:
    return Activation(
        run_id=occurrence_run_id(row["id"], row["next_nominal_at"]),
        partner_id=row["partner_id"],
        job_id=row["job_id"],
        schedule_id=row["id"],
        external_id=row["external_id"],
        nominal_at=row["next_nominal_at"],
        due_at=row["next_at"],
        payload=Raw(row["payload"]),
    )


def _scheduled(run: Activation, job: str, now: datetime) -> Event:
    data = EventData(
        sequence=1,
        job_id=run.job_id,
        job=job,
        run_id=run.run_id,
        schedule_id=run.schedule_id,
        external_id=run.external_id,
        nominal_at=run.nominal_at,
        due_at=run.due_at,
    )
    return new_event("run.scheduled", run.run_id, run.partner_id, now, data)
