"""A run as the workers see it, the rules that its attempt was made under, and how a call ended."""

from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal, NamedTuple, Self, TypedDict, Unpack
from uuid import UUID

import msgspec
from msgspec import Struct

from duely.outcomes import Kind
from duely_hosting.step_state import Step, StepState, read_step_state
from duely_platform.work.back_off import back_off
from duely_runner.policy.states import ENDED, State


class Wait(Struct, frozen=True):
    timeout: timedelta
    heartbeat: timedelta | None = None


class Declines(Struct, frozen=True):
    statuses: tuple[int, ...]
    retry_after: tuple[timedelta, ...]


class Rules(Struct, frozen=True, array_like=True):
    """Kept with the attempt, so that editing the job cannot make a call that is in flight safe to repeat."""

    handler: str | None
    # Checksums of the call and of the check, with their templates: enough to see that they have been edited.
    url: int
    reconcile_url: int
    idempotent: bool
    has_check: bool
    max_attempts: int
    initial_delay: timedelta
    max_delay: timedelta
    expires_after: timedelta | None
    version: int | None = None  # of the job
    wait: Wait | None = None
    declines: Declines | None = None
    fails_in_doubt: bool = False

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    def delay(self, failures: int) -> timedelta:
        return back_off(failures, self.initial_delay, self.max_delay)

    def delay_after_decline(self, try_number: int) -> timedelta | None:
        """None if that was the last try."""
        delays = self.declines.retry_after if self.declines else ()
        return delays[try_number - 1] if try_number <= len(delays) else None

    def is_expired(self, due_at: datetime, start: datetime) -> bool:
        return self.expires_after is not None and start > due_at + self.expires_after


@lru_cache(maxsize=1024)
def unpack_rules(packed: bytes) -> Rules:
    return msgspec.msgpack.decode(packed, type=Rules)


# Why a try's key is spent: a decline, a final one, its steps were undone, or a person has asked for another try.
TryEnd = Literal["declined", "final", "undone", "retried"]


class Details(TypedDict, total=False):
    """What may change together with a run's state."""

    sequence: int
    lease_token: int
    attempt: int
    attempt_base: int
    checks: int
    claimed_at: datetime | None
    deadline: datetime | None
    started_at: datetime | None
    unsettled: bool
    doubted: bool
    refused: bool
    cancelling: bool
    rules: bytes | None
    step_state: str | None
    try_number: int
    try_end: TryEnd | None
    wait_ends_at: datetime | None
    resent: bool
    is_last_try: bool
    disputed: bool
    held_reports: int
    doubted_until: datetime | None
    forgotten: bool
    put_off_until: datetime | None
    error: str | None
    result: str | None


class Changes(Details, total=False):
    """The columns that a move writes."""

    state: State
    ready_at: datetime | None
    wake_at: datetime | None
    lease_until: datetime | None
    finished_at: datetime | None
    first_ended_at: datetime | None
    first_status: int | None
    first_version: int | None


class StoredRun(Struct, frozen=True, gc=False):
    """A row of `live_runs` or `ended_runs`, without its payload."""

    id: UUID
    partner_id: UUID
    job_id: UUID
    schedule_id: UUID | None
    external_id: str | None
    labels: str | None  # JSON
    batch_id: UUID | None
    record_index: int | None
    record_count: int | None
    redrive: int | None
    nominal_at: datetime | None
    timezone: str | None
    local_date: date | None
    previous_nominal_at: datetime | None
    due_at: datetime
    state: State
    sequence: int  # of its latest event
    lease_token: int  # rises with each claim, and only the worker that has the latest may record anything
    attempt: int
    attempt_base: int  # the attempts made before a person last gave it a fresh allowance
    checks: int  # made since it last began reconciling
    ready_at: datetime | None  # when a worker may claim it; None while `scheduled` means queued behind an earlier run
    wake_at: datetime | None  # when its wait times out, or its next try is due. No claim looks at it until then.
    lease_until: datetime | None
    claimed_at: datetime | None
    deadline: datetime | None  # of the latest call, kept until that call is known to be over
    started_at: datetime | None
    finished_at: datetime | None
    unsettled: bool  # an attempt may have had an effect, and nothing has said otherwise since
    doubted: bool  # an attempt was once in doubt, so a refusal may only mean that the partner has the order already
    refused: bool  # such a refusal is what is being checked
    cancelling: bool
    rules: bytes | None
    step_state: str | None
    try_number: int
    try_end: TryEnd | None  # once this is set, the next attempt begins a new try
    wait_ends_at: datetime | None  # of its latest wait, whatever heartbeats come, or of its leave to try again
    heartbeat_at: datetime | None
    progress: str | None
    resent: bool  # its latest attempt followed one of the same try that had been in doubt
    is_last_try: bool  # an earlier one has been reported as a final decline
    disputed: bool  # a report contradicts the record, so only a person moves it on
    held_reports: int  # how many of its latest reports wait for its call or its dispute to end
    origin_at: datetime | None  # when its order came, if that may be before it was due: a record's is its upload
    doubted_until: datetime | None  # the end of the latest forgotten stretch that it has been doubted for
    forgotten: bool  # a restore may have forgotten a call for it, and that is still in question
    put_off_until: datetime | None  # when its next attempt or try was due, until that doubt took it out of the line
    # A first attempt that simply succeeded, as most do, has no row in `history`. It began at `started_at`.
    first_ended_at: datetime | None
    first_status: int | None
    first_version: int | None
    error: str | None
    result: str | None


class Run(StoredRun, frozen=True, gc=False):
    job: str  # its job's name

    @property
    def label_pairs(self) -> dict[str, str]:
        return msgspec.json.decode(self.labels, type=dict[str, str]) if self.labels else {}

    @property
    def steps(self) -> StepState:
        return read_step_state(self.step_state)

    @property
    def steps_in_doubt(self) -> list[Step]:
        """Those that a person's verdict would be on."""
        steps = self.steps
        if steps.is_undoing:
            return [Step(name) for name in steps.to_undo[-1:] if self.state == "needs_review"]
        return list(steps.open) if self.state != "started" else []

    @property
    def may_have_effect(self) -> bool:
        return self.unsettled or bool(self.steps.lasting_effects or self.steps.to_undo or self.steps.unproven)

    @property
    def callable_from(self) -> datetime:
        """No history, however much of it was forgotten, has a call for the run before this."""
        return min(self.due_at, self.nominal_at or self.due_at, self.origin_at or self.due_at)

    @property
    def is_declined(self) -> bool:
        """Its latest try was declined, and no doubt of that remains."""
        return self.try_end in ("declined", "final") and not self.unsettled

    def but(self, **changes: Unpack[Changes]) -> Self:
        return msgspec.structs.replace(self, **changes)

    def with_steps(self, steps: StepState) -> Self:
        return self.but(step_state=steps.text())

    def to(
        self,
        state: State,
        now: datetime,
        ready_at: datetime | None = None,
        wake_at: datetime | None = None,
        **details: Unpack[Details],
    ) -> Self:
        """The run in this state, with no lease. What a 202 said stays for as long as it is in question."""
        details.setdefault("result", self.result if state in ("waiting", "reconciling", "needs_review") else None)
        finished_at = now if state in ENDED else None
        if self.forgotten and (finished_at or not (details.get("unsettled", self.unsettled) or self.steps.ask_from)):
            details.update({"forgotten": False, "put_off_until": None})
        return self.but(
            state=state, ready_at=ready_at, wake_at=wake_at, lease_until=None, finished_at=finished_at, **details
        )


class LockedRun(Run, frozen=True, gc=False):
    now: datetime  # by Postgres's clock


class RunWithPayload(Run, frozen=True, gc=False):
    payload: str


# What a call says of the endpoint: that it took or refused this order, that it is failing, that it wants fewer
# calls, or that its check answers.
Sign = Literal["working", "failing", "throttling", "checking"]


class Outcome(Struct, frozen=True, gc=False):
    """How an attempt or a check ended."""

    kind: Kind
    result: str | None = None
    error: str | None = None
    status: int | None = None
    # The request went out, so a check has something to look for.
    sent: bool = False
    # The call is known to be over. Otherwise it may take effect until its deadline.
    over: bool = True
    retry_after: timedelta | None = None
    # It succeeded, but what it returned could not be kept.
    result_lost: bool = False
    sign: Sign | None = None
    final: bool = False  # of a decline


class Report(Struct, frozen=True, gc=False):
    """The partner's word on one try."""

    outcome: Literal["applied", "declined", "reversed"]
    try_number: int
    step: str | None  # the step that it names, or else that was in question when it came
    names_step: bool
    final: bool
    result: str | None
    reason: str | None
    another_try_applied: bool  # by an earlier report


class Case(NamedTuple):
    """A run that no worker is settling, with its job as it is now. A decision that is not allowed raises a Problem."""

    run: Run
    rules: Rules
    job_deleted: bool
    resolved_attempt: int | None  # the latest that a person has resolved
    now: datetime
