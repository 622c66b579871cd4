"""What a schedule will run if nothing is changed: its agenda, less what pauses and `max_runs` leave out."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import takewhile

from duely_recurrence import Occurrence
from duely_scheduler.cycles.agenda import Agenda, by_position
from duely_scheduler.cycles.plan import BookedPause, Cycle
from duely_scheduler.cycles.times import BEGINNING, EARLIEST, just_before
from duely_scheduler.schedules.row import StoredSchedule


def coming(
    row: StoredSchedule, agenda: Agenda, since: Occurrence = BEGINNING, suspensions: Sequence[BookedPause] = ()
) -> Iterator[Cycle]:
    """In firing order, with the cycles that an override skips."""
    if row.state == "done":
        return iter(())
    pauses = agenda.plan.pauses
    if suspensions:
        pauses = sorted([*pauses, *suspensions], key=lambda one: one.since)
    if row.state == "paused":
        pauses = [BookedPause(EARLIEST, row.paused_until), *pauses]
    ahead = _outside(pauses, agenda, since) if pauses else agenda.upcoming(since)
    if row.max_runs is None:
        return ahead
    own = [one for one in agenda.pending() if one.moved and not _is_within(pauses, one.due_at)]
    return _at_most(row.max_runs - row.runs, ahead, sorted(own, key=by_position))


def _outside(pauses: list[BookedPause], agenda: Agenda, since: Occurrence) -> Iterator[Cycle]:
    for pause in pauses:
        if pause.since > since.due_at:
            yield from takewhile(lambda one: one.due_at < pause.since, agenda.upcoming(since))  # noqa: B023
        if pause.until is None:
            return
        since = max(since, just_before(pause.until))
    yield from agenda.upcoming(since)


def _is_within(pauses: list[BookedPause], at: datetime) -> bool:
    return any(pause.covers(at) for pause in pauses)


def _at_most(left: int, ahead: Iterator[Cycle], moved: list[Cycle]) -> Iterator[Cycle]:
    for one in ahead:
        # An instalment that was put off keeps its place: no later one runs in its stead.
        put_off = [other for other in moved if other.position > one.position and other.nominal_at < one.nominal_at]
        if left <= 0:
            return
        if len(put_off) < left:
            yield one
            left -= not one.skip
        else:
            yield from put_off[:left]
            return
