"""A row of `schedules`, and the events that tell of it."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_contracts.activations import Overlap
from duely_contracts.events import Event, EventData, new_event
from duely_scheduler.schedules.models import OnMissed, State

# The `error` of a schedule that has outlived its job.
JOB_DELETED = "its job was deleted"
# Of one that a restore has left in a state which its partner had changed.
CHANGE_FORGOTTEN = "a change to it was lost in a restore; put it right, and resume it"
# How the `error` begins when a restore had forgotten the `Idempotency-Key` that it was made with.
MADE_TWICE = "a restore let one request make two schedules; delete this one, or else the first: "
# How the `error` begins when its runs have failed too often.
TOO_MANY_FAILURES = "pause_after_failures: "

_read_labels = msgspec.json.Decoder(dict[str, str]).decode


def write_labels(labels: dict[str, str]) -> str | None:
    return msgspec.json.encode(labels, order="sorted").decode() if labels else None


class Subject(Struct, gc=False):
    """What a schedule's events say of it."""

    id: UUID
    partner_id: UUID
    job_id: UUID
    job: str
    external_id: str | None
    sequence: int  # of its latest event
    labels: str | None  # as JSON

    @property
    def label_pairs(self) -> dict[str, str] | None:
        return _read_labels(self.labels) if self.labels else None

    def event(self, what: str, now: datetime, **details: Any) -> Event:
        data = EventData(
            self.sequence,
            self.job_id,
            self.job,
            schedule_id=self.id,
            external_id=self.external_id,
            labels=self.label_pairs,
            **details,
        )
        return new_event(f"schedule.{what}", self.id, self.partner_id, now, data)


class TimedSubject(Subject, gc=False):
    now: datetime


class StoredSchedule(Subject, gc=False):
    max_runs: int | None
    on_missed: OnMissed
    missed_after: timedelta
    overlap: Overlap
    remind_before: timedelta | None
    payload: str  # until the first of the plan's payload changes
    plan: str
    created_at: datetime
    runs_before: int = 0
    version: int = 1  # counts the changes that people have made
    state: State = "active"
    paused_until: datetime | None = None
    error: str | None = None
    failures: int = 0  # the passes in a row that could not advance it
    runs: int = 0
    has_rows: bool = False  # in `cycles`
    wake_at: datetime | None = None  # when dispatch next has something to do
    next_at: datetime | None = None
    next_nominal_at: datetime | None = None
    last_at: datetime | None = None
    backfill_after: datetime | None = None  # up to here the history cannot tell what the present rule has run
    announce_at: datetime | None = None  # while `schedule.done` is owed: when to ask if the last order has run
    pause_after_failures: int | None = None
    owner: str | None = None
    expect_done_within: timedelta | None = None
    overdue_since: datetime | None = None  # the first deadline that it has missed since it last recovered
    # Of the run that was due last, which unlike `last_at` may be a trigger's or a backfill's.
    last_run_due_at: datetime | None = None
    last_run_nominal_at: datetime | None = None

    @property
    def size(self) -> int:
        """Of the parts that may be large."""
        return len(self.payload) + len(self.plan) + len(self.labels or "")

    @property
    def has_failed_too_often(self) -> bool:
        return self.error is not None and self.error.startswith(TOO_MANY_FAILURES)

    @property
    def cannot_run(self) -> bool:
        """Whether its `error` is one that a resume alone does not mend."""
        return self.error is not None and not self.error.startswith((CHANGE_FORGOTTEN, MADE_TWICE, TOO_MANY_FAILURES))

    @property
    def due_since(self) -> datetime | None:
        """The earliest time that dispatch has yet to deal with. A failure puts `wake_at` off, but not `next_at`."""
        return min(self.wake_at, self.next_at) if self.wake_at and self.next_at else self.wake_at

    def has_no_run_after(self, due_at: datetime, nominal_at: datetime) -> bool:
        """Runs are in the order of their due times, and then of their nominal times."""
        last_due_at, last_nominal_at = self.last_run_due_at, self.last_run_nominal_at
        return not (last_due_at and last_nominal_at) or (last_due_at, last_nominal_at) <= (due_at, nominal_at)

    def note_run(self, due_at: datetime, nominal_at: datetime) -> None:
        if self.has_no_run_after(due_at, nominal_at):
            self.last_run_due_at, self.last_run_nominal_at = due_at, nominal_at

    def next_event(self, what: str, now: datetime, **details: Any) -> Event:
        self.sequence += 1
        return self.event(what, now, **details)


class TimedSchedule(StoredSchedule, gc=False):
    now: datetime = datetime.min  # by Postgres's clock


class ListedSchedule(TimedSchedule, gc=False):
    deleted_at: datetime | None = None
    has_next: bool = False
    cursor: str = ""
