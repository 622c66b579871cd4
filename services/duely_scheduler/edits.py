"""Changes to a schedule that is locked and caught up: its settings, its timing, and pauses."""

from datetime import datetime
from typing import Any

import asyncpg
from pydantic import ValidationError

from duely_chassis.database import Transaction
from duely_chassis.job_directory import KnownJob
from duely_chassis.json_text import as_text
from duely_chassis.problems import Problem, from_faults, invalid
from duely_recurrence import Occurrence
from duely_scheduler.agenda import Span, offset_of
from duely_scheduler.progress import Progress, Skip
from duely_scheduler.schedules import SETTINGS, sql
from duely_scheduler.timing import BEGINNING, Timing, just_after, read_time
from duely_scheduler.timing_models import TimingFields

_MOST_SPANS = 20


async def edit(tx: Transaction, schedule: Progress, given: dict[str, Any], job: KnownJob | None) -> None:
    columns = {**schedule.row, **{name: given[name] for name in SETTINGS if name in given}}
    if job:
        columns |= {"job_id": job.id, "job": job.name}
    if "payload" in given:
        columns["payload"] = as_text(given["payload"])
    if schedule.state == "done":
        _revive(schedule)
    old = schedule.timing
    timing = _timing(old, given, schedule.now)
    if timing != old:
        boundary = _retime(schedule, timing, given.get("effective_at"), "recurrence" in given)
        if _rule_of(timing) != _rule_of(old):
            columns["backfill_after"] = boundary
    elif given.get("effective_at") and not given.keys() & old.as_fields().keys():
        raise invalid("effective_at", "applies only to a change of the timing; other fields change at once")
    try:
        schedule.row = await sql.update_settings(tx, **columns)
    except asyncpg.UniqueViolationError:
        raise Problem(409, f"external_id: there is already a schedule with {given['external_id']!r}") from None
    if schedule.state == "done":
        schedule.state = "active"
        if next(schedule.coming(), None) is None:
            schedule.state = "done"
    if "paused_until" in given:
        _set_paused_until(schedule, given["paused_until"])


def pause(schedule: Progress, until: str | None) -> None:
    at = None if until is None else read_time(until, schedule.timing.zone, "until")
    if at and at <= schedule.now:
        raise invalid("until", "is already past")
    if schedule.state == "done":
        raise Problem(409, "state: the schedule is done, so there is nothing to pause")
    schedule.pause(at)


def resume(schedule: Progress) -> None:
    if schedule.state == "done":
        raise Problem(409, "state: the schedule is done; edit its timing or max_runs to go on")
    if schedule.state == "paused":
        schedule.resume(schedule.now)


def _set_paused_until(schedule: Progress, text: str | None) -> None:
    at = None if text is None else read_time(text, schedule.timing.zone, "paused_until")
    if at and at > schedule.now:
        pause(schedule, text)
    elif schedule.paused_until:
        schedule.resume(schedule.now)


def _timing(old: Timing, given: dict[str, Any], now: datetime) -> Timing:
    fields = old.as_fields()
    changed = {name: given[name] for name in fields if name in given}
    if not changed:
        return old
    if changed.get("recurrence") and changed["recurrence"].at is not None:
        fields["start_at"] = None
    try:
        return Timing.of(TimingFields(**fields | changed), now)
    except ValidationError as error:
        raise from_faults(error.errors()) from None


def _rule_of(timing: Timing) -> tuple[object, ...]:
    return timing.kind, timing.rule, timing.timezone, timing.start_at


def _revive(schedule: Progress) -> None:
    """What passed while it was done was never due, and must not all run if the edit gives it more to do."""
    schedule.agenda.move_past(just_after(schedule.now))


def _retime(schedule: Progress, timing: Timing, effective_at: str | None, new_rule: bool) -> datetime:
    """Nominal times up to the boundary stay with the old timing, even those that it has rolled past it."""
    now, agenda = schedule.now, schedule.agenda
    wanted = now if effective_at is None else read_time(effective_at, timing.zone, "effective_at")
    # An effective_at in the future is inclusive, as start_at is.
    boundary = max(now, wanted - wanted.resolution, schedule.last_nominal_at or now)
    span = Span(timing, offset_of(schedule.row["id"], timing.jitter), boundary)
    if timing.kind == "at" and new_rule and wanted <= now:
        span.after = schedule.last_nominal_at
    first = span.first_after(BEGINNING)
    if first is None and new_rule and timing.kind != "at" and timing.end_at is None:
        raise timing.never_fires(just_after(boundary))
    # One that the new calendar rolls into the past is overdue, not lost.
    span.next = Occurrence(max(first.due_at, now), first.nominal_at) if first and timing.kind == "at" else first
    if schedule.error:
        # The old timing cannot be computed, so all that it had left is recorded as one skip.
        schedule.skips += [Skip(*old.next, "paused", boundary) for old in agenda.spans if old.next]
        agenda.spans.clear()
        schedule.error = None
    agenda.spans[:] = [*(_closed(old, boundary) for old in agenda.spans), span]
    agenda.tidy(now)
    if len(agenda.spans) > _MOST_SPANS:
        raise Problem(409, f"effective_at: {_MOST_SPANS} changes of timing are already waiting to take effect")
    for nominal_at, override in agenda.overrides.items():
        if nominal_at > boundary and not override.spent:
            found = span.find(nominal_at)
            if found is None:
                name = nominal_at.isoformat().replace("+00:00", "Z")
                raise Problem(409, f"the new timing has no occurrence at {name}; delete its override first")
            override.due_at = override.due_at if override.moved else max(found.due_at, now)
    return boundary


def _closed(span: Span, boundary: datetime) -> Span:
    span.until = min(span.until or boundary, boundary)
    if span.next and span.next.nominal_at > span.until:
        span.next = span.first_after(span.next)
    return span
