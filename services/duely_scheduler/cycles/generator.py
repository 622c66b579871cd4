"""The only code that turns a rule into cycles. It gives those of one phase that lie beyond its mark."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from msgspec import structs

from duely_recurrence import Occurrence, Timeline
from duely_recurrence.cycles import Naming, kind_of
from duely_recurrence.zones import wall_at
from duely_scheduler.cycles.plan import Cycle, Phase
from duely_scheduler.cycles.times import BEGINNING, DAY, just_before
from duely_scheduler.cycles.timing import Timing

_LONG_AGO = datetime(1000, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)


class _Head(NamedTuple):
    name: str
    local_date: date
    times: Occurrence
    # Whether it is also first by nominal time. A calendar can roll it ahead of earlier cycles.
    is_next: bool


class Generator:
    def __init__(self, phase: Phase, schedule_id: UUID) -> None:
        self.phase = phase
        self.timing = phase.timing
        self._known_for: tuple[str, str | None] | None = None
        self._known_head: _Head | None = None
        # The schedule's own part of its jitter, in whole milliseconds. The low bits of the id are random.
        jitter = self.timing.jitter
        self.offset = jitter and _MILLISECOND * ((schedule_id.int & 0xFFFFFFFF) * (jitter // _MILLISECOND) >> 32)

    def upcoming(self, since: Occurrence = BEGINNING) -> Iterator[Cycle]:
        """Those after this position, in firing order."""
        if (head := self._head()) is None:
            return
        since = Occurrence(since.due_at - self.offset, since.nominal_at)
        if head.times > since:
            since = head.times
            yield Cycle(head.name, since.nominal_at, since.due_at + self.offset, head.local_date, self.timing.timezone)
        for due_at, nominal_at in _timeline(self.timing, self.phase.mark, self.phase.until).following(since):
            yield self.cycle(nominal_at, due_at)

    def is_next(self, cycle: Cycle) -> bool:
        head = self._head()
        return head is not None and head.is_next and head.name == cycle.name

    def in_nominal_order(self, until: datetime) -> Iterator[Cycle]:
        if self.timing.kind != "at":
            timeline = _timeline(self.timing, self.phase.mark, self.phase.until)
            for _, nominal_at in _unrolled(timeline).following(BEGINNING):
                if nominal_at > until:
                    return
                yield self.cycle(nominal_at, timeline.due_of(nominal_at) or nominal_at)

    def last_before(self, limit: Occurrence) -> Cycle | None:
        """By halving, so that a year of an every-second rule costs some fifty steps."""
        best, high = next(self.upcoming(), None), limit.due_at
        if best is None or best.position >= limit:
            return None
        while (following := next(self.upcoming(best.position), None)) and following.position < limit:
            middle = following.due_at + (high - following.due_at) / 2
            leap = next(self.upcoming(just_before(middle)), None)
            if leap and leap.position < limit:
                best = leap if leap.position > following.position else following
            else:
                best, high = following, middle
        return best

    def nominal_of(self, name: str) -> datetime | None:
        """When the rule has this cycle, whatever the mark, the calendar and the end say."""
        rule, _, _, naming, _ = self.timing.parsed
        if naming.kind == "once":
            return self.timing.first
        found = next(rule.after(naming.before(name)), None)
        return found if found and naming.name_of(found) == name else None

    def at(self, nominal_at: datetime) -> Cycle | None:
        """The cycle with this nominal time, unless the rule, the calendar or the end leaves it out."""
        due_at = self.timing.timeline().due_of(nominal_at)
        return self.cycle(nominal_at, due_at) if due_at else None

    def cycle(self, nominal_at: datetime, due_at: datetime) -> Cycle:
        name, local_date = _named(self.timing.parsed.naming, nominal_at)
        return Cycle(name, nominal_at, due_at + self.offset, local_date, self.timing.timezone)

    def move_mark(self, name: str) -> None:
        self.phase.mark, self.phase.untouched = name, False

    def _head(self) -> _Head | None:
        if (bounds := (self.phase.mark, self.phase.until)) != self._known_for:
            self._known_for, self._known_head = bounds, self._find_head()
        return self._known_head

    def _find_head(self) -> _Head | None:
        timing, mark, until = self.timing, self.phase.mark, self.phase.until
        if timing.kind == "at":
            return None
        if timing.kind == "cron" and mark:
            # Once its start no longer matters, schedules that were made at different times share the answer.
            start = timing.start_at if kind_of(mark) == "date" else timing.start_at + 2 * DAY
            if mark >= start.date().isoformat():
                timing = structs.replace(timing, start_at=_LONG_AGO, start_fold=0, jitter=timedelta(0))
        if not (known := (_known_of_large if timing.is_large else _known)(timing, mark, until)):
            known.append(_head(self.timing, mark, until))  # from its own timing, which need be parsed only once
        return known[0]


@lru_cache(maxsize=4096)
def _known(timing: Timing, mark: str, until: str | None) -> list[_Head | None]:
    """Where the head is kept. Standing orders bunch up on a few rules, so a burst computes each of them once."""
    return []


_known_of_large = lru_cache(maxsize=32)(_known.__wrapped__)


def _head(timing: Timing, mark: str, until: str | None) -> _Head | None:
    rule, _, calendar, naming, end = timing.parsed
    if calendar is None and end is None and until is None:
        at = next(rule.after(naming.end_of(mark)), None)
        return _Head(*_named(naming, at), Occurrence(at, at), True) if at else None
    timeline = _timeline(timing, mark, until)
    if (first := next(timeline.following(BEGINNING), None)) is None:
        return None
    unrolled = _unrolled(timeline)
    is_next = unrolled is timeline or next(unrolled.following(BEGINNING)).nominal_at == first.nominal_at
    return _Head(*_named(naming, first.nominal_at), first, is_next)


def _timeline(timing: Timing, mark: str, until: str | None) -> Timeline:
    naming = timing.parsed.naming
    return timing.timeline(naming.end_of(mark), None if until is None else naming.end_of(until))


def _unrolled(timeline: Timeline) -> Timeline:
    if timeline.calendar is None or timeline.calendar.roll == "skip":
        return timeline
    return Timeline(timeline.rule, timeline.zone, None, timeline.after, timeline.until)


def _named(naming: Naming, nominal_at: datetime) -> tuple[str, date]:
    name = naming.name_of(nominal_at)
    return name, date.fromisoformat(name) if naming.kind == "date" else wall_at(nominal_at, naming.zone).date()
