"""One schedule while its row is locked: what fires, what is skipped, and where that leaves it. No I/O."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Any, NamedTuple

from msgspec import UNSET, Raw, structs

from duely_contracts.activations import Activation, occurrence_run_id
from duely_contracts.events import Event
from duely_recurrence import Occurrence
from duely_scheduler.cycles import outlook, payloads, placing
from duely_scheduler.cycles.agenda import Agenda
from duely_scheduler.cycles.downtime import Downtime
from duely_scheduler.cycles.models import Origin, Reason
from duely_scheduler.cycles.plan import BookedPause, Cycle, Plan, read_plan
from duely_scheduler.cycles.times import BEGINNING, just_after, just_before
from duely_scheduler.cycles.timing import Timing
from duely_scheduler.outcomes.last_runs import Heard
from duely_scheduler.schedules.row import StoredSchedule

# More skips in a row than this are one record with a range.
MOST_LISTED_SKIPS = 100
MOST_REMINDED = 100
RECENT = timedelta(days=7)
_LOOKS_TO_REMIND = 10
_SECOND = timedelta(seconds=1)
# Each step of `advance` reads all the rows, so a schedule with many takes fewer steps in a pass.
_MOST_ROW_READS = 200_000


class Fired(NamedTuple):
    run: Activation
    origin: Origin
    own_bytes: int = 0  # if not 0, the payload is the one in its cycle's row


class Skip(NamedTuple):
    cycle: str | None
    due_at: datetime
    nominal_at: datetime
    reason: Reason
    until: datetime | None = None


class LockedSchedule:
    def __init__(
        self,
        row: StoredSchedule,
        now: datetime,
        cycles: list[Cycle],
        plan: Plan | None = None,
        suspensions: Sequence[BookedPause] = (),
    ) -> None:
        self.row = row
        self.now = now
        self.suspensions = suspensions  # of its partner
        self.plan = plan or read_plan(row.plan)
        self.agenda = Agenda(row.id, self.plan, cycles)
        self.stored_cycles = {cycle.name: structs.astuple(cycle) for cycle in cycles}
        self.fired: list[Fired] = []
        self.skips: list[Skip] = []
        self.events: list[Event] = []
        self.heard: Heard | None = None  # loaded only for a request, whose reply shows it
        self.counts_afresh = False  # towards `pause_after_failures`
        self.own_payloads: dict[str, str | None] = {}  # of the cycles whose override has just changed
        self.fired_before_change: int | None = None  # how many, if a request has paused or retimed it
        self._stored_version = row.version

    @property
    def has_changed(self) -> bool:
        """By more than firing its cycles and reminding of them."""
        if self.skips or self.own_payloads or self.row.version != self._stored_version:
            return True
        return bool(self.events) and any(one.type != "schedule.upcoming" for one in self.events)

    @property
    def timing(self) -> Timing:
        return self.plan.phases[-1].timing

    def coming(self, since: Occurrence = BEGINNING) -> Iterator[Cycle]:
        return outlook.coming(self.row, self.agenda, since)

    def to_run(self) -> Iterator[Cycle]:
        return (one for one in self.coming() if not one.skip)

    def place(self) -> None:
        """Work out the times afresh, since the zone or holiday data may have changed since they were stored."""
        if self.agenda.rows:
            placing.place(self.agenda, self.now)
        if self.row.state == "active" and (expected := self.row.due_since):
            placing.pass_reopened_days(self.agenda, min(expected, self.now))

    def advance(self, downtimes: Sequence[Downtime], steps: int, most_bytes: int) -> bool:
        """Deal with what is due, within these bounds. Returns whether that was all."""
        steps = min(steps, _MOST_ROW_READS // (len(self.agenda.rows) or 1)) + len(self.fired) + len(self.skips)
        row, pauses, now = self.row, self.plan.pauses, self.now
        while row.state != "done":
            if row.state == "paused":
                if row.paused_until is None or row.paused_until > now:
                    return True
                if not self.resume(row.paused_until):
                    return False
            head = next(self.coming(), None)
            booked = pauses[0] if pauses and pauses[0].since <= min(head.due_at if head else now, now) else None
            if row.max_runs is not None and self.agenda.rows:
                # Cycles beyond the last instalment, which go by while one that was put off keeps its place.
                first = just_before(booked.since) if booked else head.position if head else just_after(now)
                self.agenda.settle_before(min(first, just_after(now)))
            if booked:
                self.pause(pauses.pop(0).until)
            elif head is None or head.due_at > now:
                return head is not None or self.agenda.horizon is None
            elif len(self.fired) + len(self.skips) >= steps or most_bytes <= 0:
                return False
            elif self.suspensions and (suspended_until := self._suspended_until(head)):
                if not self.skip_before(suspended_until, "suspended"):
                    return False
            elif downtimes and (missed_until := self._missed_until(head, downtimes)):
                if not self._miss(missed_until):
                    return False
            elif self._take(head):
                most_bytes -= head.own_bytes
            else:
                return False
        return True

    def pause(self, until: datetime | None) -> None:
        if (self.row.state, self.row.paused_until) != ("paused", until):
            self.row.state, self.row.paused_until = "paused", until
            self.emit("paused", until=until)

    def resume(self, at: datetime) -> bool:
        if whole := self.skip_before(just_before(at), "paused"):
            self.row.state, self.row.paused_until, self.row.error = "active", None, None
            self.emit("resumed")
        return whole

    def skip_before(self, limit: Occurrence, reason: Reason) -> bool:
        """Record a skip for each cycle before this position. False if some of them have to be loaded first."""
        agenda = self.agenda
        end = min(limit, just_after(agenda.horizon.due_at)) if agenda.horizon else limit
        passed = (one for one in takewhile(lambda one: one.position < end, agenda.upcoming()) if not one.skip)
        skips = [Skip(one.name, *one.position, reason) for one in islice(passed, MOST_LISTED_SKIPS + 1)]
        rows = [row for row in agenda.pending() if row.position < end]
        if last := agenda.settle_before(end):
            agenda.note(last)
        if len(skips) > MOST_LISTED_SKIPS:
            until = max(one.nominal_at for one in (*rows, last) if one)
            skips = [min(skips, key=lambda skip: skip.nominal_at)._replace(until=until)]
        self.skips += skips + [Skip(row.name, *row.position, "override") for row in rows if row.skip]
        return end == limit

    def start_run(self, cycle: Cycle, origin: Origin) -> Activation:
        row = self.row
        run = Activation(
            occurrence_run_id(row.id, cycle.nominal_at),
            row.partner_id,
            row.job_id,
            row.id,
            row.external_id,
            cycle.nominal_at,
            cycle.due_at,
            Raw(payloads.of_cycle(row, self.plan, cycle)),
            row.overlap,
            cycle=None if origin == "trigger" else cycle.name,
            timezone=cycle.timezone,
            local_date=cycle.local_date,
            previous_nominal_at=None if origin == "trigger" else self.agenda.nominal_before(cycle),
            labels=row.label_pairs,
            backfill=origin == "backfill" or UNSET,
        )
        self.fired.append(Fired(run, origin, cycle.own_bytes))
        return run

    def conclude(self) -> None:
        """Send the reminders that are due, and work out when dispatch must next look."""
        placing.tidy(self.agenda, self.now)
        self.look_ahead()
        if self.row.remind_before and self.row.wake_at:
            self.row.wake_at = min(self.row.wake_at, self._remind(self.row.remind_before) or self.row.wake_at)

    def look_ahead(self) -> None:
        row, pauses = self.row, self.plan.pauses
        first = next(self.coming(), None)
        if first is None and row.state == "active" and self.has_run_out():
            row.state, row.announce_at = "done", self.now
            pauses.clear()
        to_run = next(self.to_run(), None) if first and first.skip else first
        row.next_at, row.next_nominal_at = (to_run.due_at, to_run.nominal_at) if to_run else (None, None)
        row.wake_at = row.paused_until if row.state == "paused" else first.due_at if first else None
        if row.state == "active" and (pauses or first is None):
            also = pauses[0].since if pauses else self.now
            row.wake_at = min(also, row.wake_at or also)

    def has_run_out(self) -> bool:
        if self.row.max_runs is not None and self.row.runs >= self.row.max_runs:
            return True
        return self.agenda.horizon is None and next(self.agenda.upcoming(), None) is None

    def emit(self, what: str, **details: Any) -> None:
        self.events.append(self.row.next_event(what, self.now, **details))

    def _remind(self, before: timedelta) -> datetime | None:
        """Returns when the next reminder is due."""
        is_suspended = any(one.covers(self.now) for one in self.suspensions)
        earlier, self.plan.reminded = set(self.plan.reminded), []
        for one in islice(self.to_run(), MOST_REMINDED):
            if one.due_at - before > self.now:
                return one.due_at - before
            if is_suspended and one.position not in earlier:
                # The end of a suspension wakes no schedule, so it looks again a few times before the run.
                return self.now + max(before / _LOOKS_TO_REMIND, _SECOND)
            self.plan.reminded.append(one.position)
            if one.position not in earlier and one.due_at > self.now:
                self.emit("upcoming", nominal_at=one.nominal_at, due_at=one.due_at)
        return None

    def _take(self, cycle: Cycle) -> bool:
        """Fire it, or record its override's skip. False if that takes another pass."""
        if not self.agenda.reach(cycle):
            return False
        if cycle.skip:
            self.skips.append(Skip(cycle.name, *cycle.position, "override"))
        else:
            self.start_run(cycle, "rule")
            self.row.runs += 1
            self.row.last_at = cycle.due_at
        self.agenda.settle(cycle)
        return True

    def _suspended_until(self, head: Cycle) -> Occurrence | None:
        """If `head` fell due in a suspension, the position before which all cycles did, outside a booked pause."""
        if (suspension := next((one for one in self.suspensions if one.covers(head.due_at)), None)) is None:
            return None
        ends = [suspension.until, *(pause.since for pause in self.plan.pauses[:1])]
        return min([just_after(self.now), *(just_before(end) for end in ends if end)])

    def _missed_until(self, head: Cycle, downtimes: Sequence[Downtime]) -> Occurrence | None:
        """If `head` is missed, the position before which all cycles are."""
        policy = self.row.on_missed
        long = (one for one in downtimes if one.until - one.since > self.row.missed_after)
        downtime = next((one for one in long if one.since < head.due_at <= one.until), None)
        if downtime is None or head.skip or policy == "all":
            return None
        # An instalment that was paid and forgotten would not count if it were missed, and one too many would follow.
        if downtime.forgotten and self.row.max_runs is not None:
            return None
        breaks = [*self.plan.pauses[:1], *(one for one in self.suspensions if one.since > head.due_at)]
        end = min([just_after(downtime.until), *(just_before(one.since) for one in breaks)])
        if policy == "recent" and head.due_at >= downtime.until - RECENT:
            return None
        # The latest may lie beyond a booked pause or a suspension.
        beyond = outlook.coming(self.row, self.agenda, end, self.suspensions) if breaks else ()
        later = next((one for one in beyond if not one.skip), None)
        is_last_stretch = later is None or later.due_at > downtime.until
        if policy != "skip" and is_last_stretch and (latest := self.agenda.last_to_run_before(end)):
            end = latest.position
        if policy == "recent":
            end = min(end, just_before(downtime.until - RECENT))
        return end if head.position < end else None

    def _miss(self, end: Occurrence) -> bool:
        known = len(self.skips)
        whole = self.skip_before(end, "missed")
        if missed := [skip for skip in self.skips[known:] if skip.reason == "missed"]:
            self.emit("missed", nominal_at=missed[0].nominal_at, until=missed[-1].until or missed[-1].nominal_at)
        return whole
