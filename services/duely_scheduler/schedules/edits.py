"""What a PATCH does to a schedule that is caught up. No I/O, so its preview is the same function."""

from datetime import datetime
from itertools import islice
from typing import Any

from duely_contracts.job_directory import KnownJob
from duely_platform.http.problems import invalid
from duely_platform.http.warnings import Caution
from duely_recurrence.zones import wall_at
from duely_scheduler.cycles import payloads
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.times import DAY, TICK, just_after, read_time
from duely_scheduler.cycles.timing import Timing
from duely_scheduler.schedules import new_timing, pauses, timing_edits, warnings
from duely_scheduler.schedules.row import JOB_DELETED, write_labels

# Stored as they are given.
_SETTINGS = (
    "external_id",
    "max_runs",
    "on_missed",
    "missed_after",
    "overlap",
    "remind_before",
    "pause_after_failures",
    "expect_done_within",
    "owner",
)


def edit(schedule: LockedSchedule, given: dict[str, Any], job: KnownJob | None) -> list[Caution]:
    row, now = schedule.row, schedule.now
    has_timing = not given.keys().isdisjoint(new_timing.FIELDS)
    timing = new_timing.edited(schedule.timing, given, now) if has_timing else schedule.timing
    if row.error == JOB_DELETED:
        row.error = None if job else row.error
    elif row.cannot_run and has_timing:
        timing_edits.mend(schedule, timing)
    effective_at = _effective_at(schedule, given, timing, has_timing)
    if was_done := row.state == "done":
        # What went by while it was done was never due, and must not all run if the edit gives it more to do.
        schedule.agenda.settle_before(just_after(now))
    # Once a counted plan has begun, a new start only sets its day.
    knew_its_count = row.max_runs is not None and (row.runs > 0 or _began_elsewhere(schedule))
    if row.pause_after_failures and not given.get("pause_after_failures", True):
        schedule.counts_afresh = True
    for name in given.keys() & _SETTINGS:
        setattr(row, name, given[name])
    if row.expect_done_within is None:
        row.overdue_since = None
    if "labels" in given:
        row.labels = write_labels(given["labels"])
    if job:
        row.job_id, row.job = job.id, job.name
    earlier = schedule.timing
    if timing != earlier:
        schedule.fired_before_change = len(schedule.fired)
    found = timing_edits.change(schedule, timing, effective_at, given) if has_timing else []
    if has_timing and not schedule.plan.phases[-1].waits(now):
        payloads.keep_instants(schedule.plan, earlier, schedule.timing)
    if row.max_runs is not None and not (knew_its_count or row.runs_before) and _began_elsewhere(schedule):
        found.append(warnings.max_runs_ignores_since(wall_at(timing.first, timing.zone).date()))
    if "payload" in given:
        before = payloads.at(row, schedule.plan, now, timing.zone)
        payloads.change(row, schedule.plan, given["payload"], effective_at, now)
        if payloads.at(row, schedule.plan, now, timing.zone) != before:
            waiting = payloads.waiting(schedule.plan, now, timing.zone)
            found += [warnings.change_waits(wall_at(at, timing.zone)) for at in waiting[:1]]
    if was_done and not schedule.has_run_out():
        row.state, row.announce_at = "active", None
    if "paused_until" in given:
        pauses.set_paused_until(schedule, given["paused_until"])
    due = [one for one in islice(schedule.to_run(), 2) if one.due_at <= now]
    return [warnings.runs_now(due[0], len(due) > 1), *found] if due else found


def _began_elsewhere(schedule: LockedSchedule) -> bool:
    """Whether it had cycles before it was made. A start that was "now" moves by up to two days with the zone."""
    timing, made = schedule.timing, schedule.row.created_at - 2 * DAY
    is_old = timing.kind != "at" and not schedule.row.cannot_run and timing.start_at.date() <= made.date()
    return is_old and timing.first < made


def _effective_at(schedule: LockedSchedule, given: dict[str, Any], timing: Timing, has_timing: bool) -> datetime | None:
    if given.get("effective_at") is None:
        return None
    if not (has_timing or "payload" in given):
        raise invalid("effective_at", "applies only to a change of the timing or payload; other fields change at once")
    at = read_time(given["effective_at"], timing.zone, "effective_at")
    # A schedule shows the last instant of the earlier timing, and may be sent back as it was read.
    return at + TICK if at + TICK == schedule.plan.phases[-1].since else at
