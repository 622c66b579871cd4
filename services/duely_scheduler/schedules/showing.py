"""A schedule as the API shows it."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from duely_platform.http.etags import etag_of
from duely_platform.http.paging import PAGE_BYTES, Page
from duely_platform.http.warnings import Caution
from duely_recurrence import RecurrenceError
from duely_scheduler.cycles import payloads
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.plan import Plan, read_plan
from duely_scheduler.cycles.times import TICK
from duely_scheduler.outcomes.last_runs import Heard, last_run
from duely_scheduler.schedules.models import Change, PauseAhead, SavedSchedule, Schedule
from duely_scheduler.schedules.row import ListedSchedule, StoredSchedule, TimedSchedule


def shown(row: TimedSchedule, heard: Heard | None = None) -> Schedule:
    return Schedule(**_fields(row, read_plan(row.plan), row.now, heard))


def page(rows: Sequence[ListedSchedule], heard: Mapping[UUID, Heard]) -> Page[Schedule]:
    """It may end before its rows do, because each change shows a payload and a calendar that are stored once."""
    items: list[Schedule] = []
    size, cursor = 0, None
    for row in rows:
        items.append(
            Schedule(**_fields(row, read_plan(row.plan), row.now, heard.get(row.id)), deleted_at=row.deleted_at)
        )
        cursor = row.cursor if row.has_next else None
        if (size := size + size_of(items[-1])) >= PAGE_BYTES:
            break
    return Page(items=items, next_cursor=cursor)


def size_of(schedule: Schedule) -> int:
    """The bytes of the parts that may be large."""
    parts: list[Schedule | Change] = [schedule, *schedule.changes]
    labels = sum(len(key) + len(value) for key, value in schedule.labels.items())
    return labels + sum(len(one.payload) + (13 * len(one.calendar.dates) if one.calendar else 0) for one in parts)


def saved(schedule: LockedSchedule, warnings: list[Caution]) -> SavedSchedule:
    return SavedSchedule(**_fields(schedule.row, schedule.plan, schedule.now, schedule.heard), warnings=warnings)


def _fields(row: StoredSchedule, plan: Plan, now: datetime, heard: Heard | None) -> dict[str, Any]:
    last = plan.phases[-1]
    timing = last.timing
    try:
        computed = {
            "description": timing.description,
            "end_at": timing.parsed.end,
            "payload": payloads.at(row, plan, now, timing.zone) if plan.payloads else row.payload,
            "changes": _changes(row, plan, now) if plan.payloads or last.since else [],
        }
    except RecurrenceError as error:
        end = timing.end_at and timing.end_at.replace(tzinfo=UTC)
        computed = {"description": f"It cannot run: {error}", "end_at": end, "payload": row.payload, "changes": []}
    return {
        **timing.as_fields(),
        **computed,
        "id": row.id,
        "job": row.job,
        "job_id": row.job_id,
        "external_id": row.external_id,
        "labels": row.label_pairs or {},
        "max_runs": row.max_runs,
        "paused_until": row.paused_until,
        "on_missed": row.on_missed,
        "missed_after": row.missed_after,
        "overlap": row.overlap,
        "remind_before": row.remind_before,
        "pause_after_failures": row.pause_after_failures,
        "effective_at": last.since - TICK if last.since and len(plan.phases) > 1 else None,
        "pauses": [PauseAhead(since=pause.since, until=pause.until) for pause in plan.pauses],
        "expect_done_within": row.expect_done_within,
        "owner": row.owner,
        "state": row.state,
        "finishing": row.state == "done" and row.announce_at is not None,
        "overdue_since": row.overdue_since,
        "last_run": last_run(row, heard),
        "last_success_at": heard and heard.success_at,
        "next_at": row.next_at,
        "next_nominal_at": row.next_nominal_at if row.next_at else None,
        "last_at": row.last_at,
        "runs": row.runs,
        "runs_before": row.runs_before,
        "error": row.error,
        "created_at": row.created_at,
        "etag": etag_of(row.id, row.version),
    }


def _changes(row: StoredSchedule, plan: Plan, now: datetime) -> list[Change]:
    zone = plan.phases[-1].timing.zone
    times = {
        "timing": [phase.since for phase in plan.phases if phase.since and phase.waits(now)],
        "payload": payloads.waiting(plan, now, zone),
    }
    changes = []
    for at in sorted({*times["timing"], *times["payload"]}):
        timing = [plan.phases[0], *(phase for phase in plan.phases if not phase.waits(at))][-1].timing
        fields = timing.as_fields()
        changes.append(
            Change(
                effective_at=at,
                changed=[name for name, own in times.items() if at in own],
                payload=payloads.at(row, plan, at, zone),
                description=timing.description,
                **{name: fields[name] for name in ("recurrence", "timezone", "calendar", "jitter")},
            )
        )
    return changes
