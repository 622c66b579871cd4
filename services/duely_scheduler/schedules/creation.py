"""A new schedule, and the preview of one. No I/O."""

from datetime import datetime
from itertools import islice
from uuid import UUID, uuid4

from msgspec import structs

from duely_contracts.job_directory import KnownJob
from duely_platform.http.problems import invalid
from duely_platform.http.warnings import Caution
from duely_platform.json_text import as_text
from duely_recurrence.every import ElapsedInterval
from duely_scheduler.cycles import handover, placing
from duely_scheduler.cycles.agenda import Agenda
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.plan import Phase, Plan
from duely_scheduler.cycles.times import BEGINNING, DAY, just_after, read_time
from duely_scheduler.cycles.timing import Timing
from duely_scheduler.schedules import new_timing, warnings
from duely_scheduler.schedules.models import NewSchedule, OnMissed
from duely_scheduler.schedules.row import StoredSchedule, write_labels
from duely_scheduler.schedules.timing_models import Preview, PreviewRequest, Times, TimingFields


def draft(new: NewSchedule, partner_id: UUID, job: KnownJob, now: datetime) -> tuple[LockedSchedule, list[Caution]]:
    """Raises RecurrenceError."""
    if new.max_runs is not None and new.runs_before >= new.max_runs:
        raise invalid("runs_before", f"must be less than max_runs, which is {new.max_runs}, or nothing is left to run")
    timing = new_timing.made(new, now)
    row = StoredSchedule(
        id=uuid4(),
        partner_id=partner_id,
        job_id=job.id,
        job=job.name,
        external_id=new.external_id,
        sequence=0,
        labels=write_labels(new.labels),
        max_runs=new.max_runs,
        on_missed=new.on_missed if "on_missed" in new.model_fields_set else _usual_policy(timing),
        missed_after=new.missed_after,
        overlap=new.overlap,
        remind_before=new.remind_before,
        pause_after_failures=new.pause_after_failures,
        expect_done_within=new.expect_done_within,
        owner=new.owner,
        payload=as_text(new.payload),
        plan="",
        created_at=now,
        runs_before=new.runs_before,
        runs=new.runs_before,
    )
    schedule = LockedSchedule(row, now, [], Plan([Phase(timing)]))
    found = _begin(schedule.agenda, new, now, "runs_before" in new.model_fields_set)
    if schedule.has_run_out():
        raise timing.never_fires(BEGINNING if timing.kind == "at" else just_after(now))
    if new.paused_until is not None and (until := read_time(new.paused_until, timing.zone, "paused_until")) > now:
        row.state, row.paused_until = "paused", until
    schedule.look_ahead()
    if row.remind_before:
        row.wake_at = now  # the first pass works out when the reminders are due
    return schedule, found


def preview(request: PreviewRequest, now: datetime) -> Preview:
    """Without jitter, which depends on the id that a schedule will get."""
    timing = structs.replace(new_timing.made(request, now), jitter=0 * DAY)
    timeline = timing.timeline(after=now if request.start_at is None and timing.kind != "at" else None)
    after = now if request.after is None else read_time(request.after, timing.zone, "after")
    left = request.count if request.max_runs is None else max(request.max_runs - request.runs_before, 0)
    found = list(islice(timeline.following(just_after(after)), min(request.count, left)))
    if not found and next(timeline.following(BEGINNING), None) is None:
        raise timing.never_fires(BEGINNING if request.start_at or timing.kind == "at" else just_after(now))
    return Preview(
        items=[Times(nominal_at=one.nominal_at, due_at=one.due_at) for one in found],
        warnings=_begin(
            Agenda(uuid4(), Plan([Phase(timing)]), []), request, now, "runs_before" in request.model_fields_set
        ),
        description=timing.description,
    )


def _begin(agenda: Agenda, fields: TimingFields, now: datetime, knows_runs_before: bool) -> list[Caution]:
    """Pass the cycles that were due before the schedule was made."""
    generator = agenda.generators[0]
    timing = generator.timing
    found = new_timing.warnings(timing, fields.calendar.holidays if fields.calendar else None, now)
    if timing.kind == "at":
        generator.phase.mark = handover.add_one_off(agenda, timing, now)
        placing.place(agenda, now)
        return found + [warnings.runs_now(row) for row in agenda.pending() if row.due_at <= now]
    if fields.start_at is None and timing.first <= now:
        # The start is only the rule's anchor: the first order is the next, even if a calendar would roll this one on.
        generator.phase.mark = timing.parsed.naming.name_of(timing.first)
    first = next(agenda.upcoming(), None)
    if first and (last := agenda.pass_over(just_after(now + generator.offset))):
        # It may have been paid elsewhere, so an edit must not give its day or period another.
        agenda.note(last)
        found.append(warnings.first_run_later(first, next(agenda.upcoming(), None)))
        if fields.max_runs is not None and not knows_runs_before:
            found.append(warnings.max_runs_ignores(fields.max_runs, first, last))
    return found


def _usual_policy(timing: Timing) -> OnMissed:
    rule, _, _, naming, _ = timing.parsed
    is_rare = naming.kind in ("date", "once") or (isinstance(rule, ElapsedInterval) and rule.step >= DAY)
    return "recent" if is_rare else "latest"
