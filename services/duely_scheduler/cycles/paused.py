"""The cycles to come together with those that a pause will skip, for a calendar."""

import heapq
from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile

from duely_recurrence import Occurrence
from duely_scheduler.cycles.agenda import by_position
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.plan import BookedPause, Cycle
from duely_scheduler.cycles.times import EARLIEST, just_after, just_before


def covers(schedule: LockedSchedule, at: datetime) -> bool:
    return any(pause.covers(at) for pause in _pauses(schedule))


def among_coming(schedule: LockedSchedule, since: Occurrence) -> Iterator[Cycle]:
    """In firing order. A pause after the last of `max_runs` skips nothing."""
    row = schedule.row
    runs = row.runs
    for one in heapq.merge(schedule.coming(since), _in_pauses(schedule, since), key=by_position):
        if row.max_runs is not None and runs >= row.max_runs:
            return
        runs += will_run(schedule, one)
        yield one


def will_run(schedule: LockedSchedule, cycle: Cycle) -> bool:
    return not (cycle.skip or covers(schedule, cycle.due_at))


def _pauses(schedule: LockedSchedule) -> list[BookedPause]:
    row = schedule.row
    return [BookedPause(EARLIEST, row.paused_until)] * (row.state == "paused") + schedule.plan.pauses


def _in_pauses(schedule: LockedSchedule, since: Occurrence) -> Iterator[Cycle]:
    if schedule.row.state == "done":
        return
    # Dispatch does not wake for a paused schedule, so its agenda may begin in the past.
    since = max(since, just_after(schedule.now))
    for pause in _pauses(schedule):
        ahead = schedule.agenda.upcoming(max(since, just_before(pause.since)))
        yield from takewhile(lambda one: pause.covers(one.due_at), ahead)  # noqa: B023
        if pause.until is None:
            return
        since = max(since, just_before(pause.until))
