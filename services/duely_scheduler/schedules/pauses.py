"""Pausing a schedule, now or from a date, and resuming it."""

from datetime import datetime

from duely_platform.http.problems import Problem, invalid
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.plan import BookedPause
from duely_scheduler.cycles.times import read_time
from duely_scheduler.schedules.row import JOB_DELETED

MOST_BOOKED = 20


def pause(schedule: LockedSchedule, since: str | None, until: str | None) -> None:
    start, end = _read(schedule, since, "from"), _read(schedule, until, "until")
    if end and end <= schedule.now:
        raise invalid("until", "is already past")
    if start and end and end <= start:
        raise invalid("until", "must be after from")
    if schedule.row.state == "done":
        raise Problem(409, "state: the schedule is done, so there is nothing to pause")
    if start is None or start <= schedule.now:
        # The end of a holiday would start the charges again.
        if end and schedule.row.has_failed_too_often:
            raise Problem(409, "state: its failures have paused it, so resume it first to give it a pause that ends")
        if schedule.row.state != "paused":
            schedule.fired_before_change = len(schedule.fired)
        schedule.pause(end)
        return
    # One with the same start is replaced, so that a request can be repeated or corrected.
    booked = [one for one in schedule.plan.pauses if one.since != start]
    if len(booked) >= MOST_BOOKED:
        raise Problem(409, f"from: {MOST_BOOKED} pauses are already booked")
    schedule.plan.pauses = sorted([*booked, BookedPause(start, end)], key=lambda one: one.since)


def call_off(schedule: LockedSchedule, since: str) -> None:
    start = _read(schedule, since, "start")
    kept = [one for one in schedule.plan.pauses if one.since != start]
    if len(kept) == len(schedule.plan.pauses):
        raise Problem(404, f"start: no pause is booked from {since}; if it has begun, resume the schedule")
    schedule.plan.pauses = kept


def resume(schedule: LockedSchedule) -> None:
    if schedule.row.state == "done":
        raise Problem(409, "state: the schedule is done; edit its timing or max_runs to go on")
    if schedule.row.error == JOB_DELETED:
        raise Problem(409, f"job: {JOB_DELETED}; give the schedule another job first")
    schedule.plan.pauses = []
    if schedule.row.state == "paused":
        _go_on(schedule)


def set_paused_until(schedule: LockedSchedule, text: str | None) -> None:
    if (at := _read(schedule, text, "paused_until")) and at > schedule.now:
        pause(schedule, None, text)
    elif schedule.row.paused_until:
        _go_on(schedule)


def _go_on(schedule: LockedSchedule) -> None:
    schedule.resume(schedule.now)
    schedule.counts_afresh = True


def _read(schedule: LockedSchedule, text: str | None, field: str) -> datetime | None:
    return None if text is None else read_time(text, schedule.timing.zone, field)
