"""Reads a schedule as format 1 stored it: spans of nominal instants, each with its next occurrence, and overrides.

Those instants may have been worked out under other zone data, so each is matched to the rule's nearest time.
"""

from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct, structs

from duely_recurrence import Occurrence, RecurrenceError
from duely_recurrence.cycles import instant_name, kind_of
from duely_scheduler.cycles.agenda import Agenda
from duely_scheduler.cycles.generator import Generator
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.placing import place
from duely_scheduler.cycles.plan import Cycle, Latest, Phase, Plan
from duely_scheduler.cycles.times import DAY, EARLIEST, LATEST, TICK, just_after
from duely_scheduler.cycles.timing import Timing
from duely_scheduler.schedules.row import StoredSchedule

# More than any zone's clocks are likely to be corrected by.
_DRIFT = timedelta(hours=3)
# Of the 24 hours of offsets that a date can be guessed for: from Hawaii to New Zealand's summer.
_FURTHEST_EAST = timedelta(hours=13)
_COPIED = (
    "id", "partner_id", "job_id", "job", "external_id", "max_runs", "on_missed", "missed_after", "overlap",
    "remind_before", "payload", "plan", "created_at", "state", "paused_until", "error", "runs", "sequence",
    "wake_at", "next_at", "last_at", "backfill_after",
)  # fmt: skip


class _Span(Struct):
    timing: Timing  # its `end_at` is an instant
    offset: timedelta = timedelta(0)
    after: datetime | None = None
    until: datetime | None = None
    next: Occurrence | None = None


class _Plan(Struct):
    spans: list[_Span]
    reminded: list[Occurrence] = []


_read = msgspec.json.Decoder(_Plan).decode


def converted(old: Any, overrides: list[Any], now: datetime) -> tuple[LockedSchedule, dict[datetime, str]]:
    """The schedule, and the cycle that each override with a payload has become."""
    row, stored = StoredSchedule(**{name: old[name] for name in _COPIED}, labels=None), _read(old["plan"])
    schedule = LockedSchedule(row, now, [], Plan([], reminded=stored.reminded))
    try:
        names = _convert(schedule, stored.spans, overrides, old["last_nominal_at"])
    except RecurrenceError:
        # Its zone or calendar has gone. Dispatch will pause it, and an edit can mend it.
        names = _convert_without_data(schedule.agenda, stored.spans, overrides)
    return schedule, {one["nominal_at"]: names[one["nominal_at"]] for one in overrides if one["own_bytes"]}


def _convert(
    schedule: LockedSchedule, spans: list[_Span], overrides: list[Any], last: datetime | None
) -> dict[datetime, str]:
    agenda, row, now = schedule.agenda, schedule.row, schedule.now
    is_plain = len(spans) == 1 and not overrides and last and _goes_straight_on(agenda, spans[0], last)
    names = {} if is_plain else _match(schedule, spans, overrides, last)
    place(agenda, now)
    state, wake_at = row.state, row.wake_at
    schedule.look_ahead()
    # Reminders, and the end of a schedule that has nothing left, are for its first pass.
    row.state, row.announce_at = state, None
    row.wake_at = min(wake_at, row.wake_at or wake_at) if wake_at else row.wake_at
    return names


def _goes_straight_on(agenda: Agenda, span: _Span, last: datetime) -> bool:
    """Converts the usual schedule, whose last and next times still follow each other in its rule, with no search."""
    timing = span.timing.ending(span.timing.end_at) if span.timing.end_at else span.timing
    rule, _, calendar, naming, _ = timing.parsed
    if not span.next or span.until or (span.after or EARLIEST) >= last or (calendar and naming.kind != "date"):
        return False
    if list(islice(rule.after(last - TICK), 2)) != [last, span.next.nominal_at]:
        return False
    agenda.set_phases([Phase(timing, naming.name_of(last))])
    agenda.note(agenda.generators[0].cycle(last, last))
    return True


def _match(
    schedule: LockedSchedule, spans: list[_Span], overrides: list[Any], last: datetime | None
) -> dict[datetime, str]:
    agenda, row, now = schedule.agenda, schedule.row, schedule.now
    phases: list[Phase] = []
    for span in spans:
        phase = Phase(span.timing.ending(span.timing.end_at) if span.timing.end_at else span.timing)
        agenda.set_phases([phase])
        if phase.timing.kind == "at":
            _one_off(agenda, span, overrides, last, now)
        else:
            _recurring(agenda, span, phases[-1].until if phases else None, last)
        if phases and span.after:
            phase.since, phase.untouched = span.after + TICK, (last or EARLIEST) <= span.after
        phases.append(phase)
        if span.next and not _is_a_time_of(phase.timing, span.next.nominal_at):
            # The zone data has changed, so the history's times no longer name the rule's.
            row.backfill_after = max(now, row.backfill_after or now)
    agenda.set_phases(phases)
    names = {one["nominal_at"]: _add(agenda, one, _cycle_at(agenda, spans, one["nominal_at"])) for one in overrides}
    if last and not any(one["nominal_at"] == last and one["spent"] for one in overrides):
        latest = _cycle_at(agenda, spans, last)
        agenda.plan.latest = Latest(latest.name, last, latest.local_date)
    return names


def _recurring(agenda: Agenda, span: _Span, earlier: str | None, last: datetime | None) -> None:
    generator = agenda.generators[0]
    phase, timing, naming = generator.phase, generator.timing, generator.timing.parsed.naming

    def name_until(instant: datetime) -> str:
        found = timing.last_until(instant)
        return naming.name_of(found) if found else ""

    if span.until:
        phase.until = name_until(span.until)
    if span.next is None:
        phase.mark = name_until(span.after) if span.after else ""
        agenda.pass_over(just_after(LATEST))
        return
    nominal_at = _nearest(timing, span.next.nominal_at) or span.next.nominal_at
    floor = name_until(span.after) if span.after else ""
    # Nearly always the next cycle follows straight on from the last one, which saves a search.
    phase.mark = max(floor, naming.name_of(last) if last and last < nominal_at - _DRIFT else "")
    if naming.kind == "date":
        # Its cycles fire in the order of their names, whatever new holiday data does to their due times.
        following = next(timing.parsed.rule.after(naming.end_of(phase.mark)), None)
        phase.mark = phase.mark if following == nominal_at else max(floor, name_until(nominal_at - TICK))
        # Format 1 could give one date to two timings, or run it again after an edit.
        ran = last and last > nominal_at - timedelta(days=2) and generator.cycle(nominal_at, nominal_at)
        if ran and last and last.astimezone(timing.zone).date() == ran.local_date and span.after:
            phase.mark = ran.name
        if earlier and kind_of(earlier) == "date":
            phase.mark = max(phase.mark, earlier)
    else:
        phase.mark = floor
        first = generator.at(nominal_at)
        agenda.pass_over(first.position if first else Occurrence(nominal_at + span.offset, nominal_at))


def _one_off(agenda: Agenda, span: _Span, overrides: list[Any], last: datetime | None, now: datetime) -> None:
    generator = agenda.generators[0]
    cycle = generator.cycle(generator.timing.first, generator.timing.first)
    generator.phase.mark = cycle.name
    was_called_off = cycle.nominal_at > max(now, last or now) and span.until is None
    if span.next or (was_called_off and not overrides):
        agenda.rows[cycle.name] = structs.replace(cycle, due_at=span.next.due_at if span.next else cycle.due_at)


def _cycle_at(agenda: Agenda, spans: list[_Span], nominal_at: datetime) -> Cycle:
    """The cycle that this stored time stands for, by the span that had it."""
    for span, generator in zip(spans, agenda.generators, strict=True):
        is_inside = (span.after or EARLIEST) < nominal_at <= (span.until or LATEST)
        if is_inside and (nearest := _nearest(generator.timing, nominal_at)):
            return generator.cycle(nearest, nearest)
    # Its timing has gone. It still takes its date, if the present timing counts by dates.
    generator = agenda.generators[0]
    day = nominal_at.astimezone(generator.timing.zone).date()
    is_by_date = generator.timing.parsed.naming.kind == "date"
    return _unplaced(nominal_at, day.isoformat() if is_by_date else None, generator)


def _unplaced(nominal_at: datetime, name: str | None = None, generator: Generator | None = None) -> Cycle:
    zone = generator.timing.timezone if generator else "UTC"
    day = nominal_at.astimezone(generator.timing.zone).date() if generator else nominal_at.date()
    return Cycle(name or instant_name(nominal_at), nominal_at, nominal_at, day, zone)


def _add(agenda: Agenda, override: Any, cycle: Cycle) -> str:
    cycle.due_at, cycle.state = override["due_at"], "settled" if override["spent"] else "pending"
    cycle.moved, cycle.skip, cycle.own_bytes = override["moved"], override["skip"], override["own_bytes"]
    agenda.rows[cycle.name] = cycle
    return cycle.name


def _is_a_time_of(timing: Timing, instant: datetime) -> bool:
    return next(timing.parsed.rule.after(instant - TICK), None) == instant


def _nearest(timing: Timing, instant: datetime) -> datetime | None:
    after = next(timing.parsed.rule.after(instant - TICK), None)
    if after == instant:
        return after
    near = [one for one in (timing.last_until(instant), after) if one and abs(one - instant) <= _DRIFT]
    return min(near, key=lambda one: abs(one - instant), default=None)


def _convert_without_data(agenda: Agenda, spans: list[_Span], overrides: list[Any]) -> dict[datetime, str]:
    phases = []
    for span in spans:
        timing, end = span.timing, span.timing.end_at
        until = _guessed_name(timing, span.until) if span.until else None
        mark = until or ""
        if span.next:
            mark = _guessed_name(timing, span.next.nominal_at, before=True)
        phases.append(Phase(structs.replace(timing, end_at=end and end.replace(tzinfo=None)), mark, until))
    agenda.set_phases(phases)
    return {
        at: _add(agenda, one, _unplaced(at, _guessed_name(spans[-1].timing, at)))
        for one in overrides
        if (at := one["nominal_at"])
    }


def _guessed_name(timing: Timing, nominal_at: datetime, before: bool = False) -> str:
    """Of the cycle at this time, or else one just before it. A rule's time of day gives the date without the zone."""
    with suppress(RecurrenceError):
        naming = structs.replace(timing, timezone="UTC", calendar=None, end_at=None).parsed.naming
        if naming.kind == "date":
            day = date.fromisoformat(naming.name_of(nominal_at + _FURTHEST_EAST))
            return (day - DAY if before else day).isoformat()
    return instant_name(nominal_at - TICK if before else nominal_at)
