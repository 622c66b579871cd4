"""Which payload is in force when. A change applies to the cycles whose nominal local time is not before its own."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec import Raw

from duely_platform.http.problems import Problem
from duely_platform.json_text import as_text
from duely_recurrence import find_zone
from duely_recurrence.cycles import instant_of_local, local_name
from duely_scheduler.cycles.plan import Cycle, PayloadChange, Plan
from duely_scheduler.cycles.times import TICK
from duely_scheduler.cycles.timing import Timing
from duely_scheduler.schedules.row import StoredSchedule

MOST_CHANGES = 20


def of_cycle(row: StoredSchedule, plan: Plan, cycle: Cycle) -> str:
    return at(row, plan, cycle.nominal_at, find_zone(cycle.timezone)) if plan.payloads else row.payload


def at(row: StoredSchedule, plan: Plan, instant: datetime, zone: ZoneInfo) -> str:
    local = local_name(instant, zone)
    return next((as_text(change.payload) for change in reversed(plan.payloads) if change.since <= local), row.payload)


def waiting(plan: Plan, now: datetime, zone: ZoneInfo) -> list[datetime]:
    """When each change that is still to come takes effect."""
    return [instant_of_local(change.since, zone) for change in plan.payloads if change.since > local_name(now, zone)]


def keep_instants(plan: Plan, old: Timing, new: Timing) -> None:
    """Cycles that are instants do not move with the zone, so neither may the changes between them."""
    if plan.payloads and old.parsed.naming.kind == new.parsed.naming.kind == "instant" and old.zone is not new.zone:
        for one in plan.payloads:
            one.since = local_name(instant_of_local(one.since, old.zone), new.zone)


def change(row: StoredSchedule, plan: Plan, payload: Raw, since: datetime | None, now: datetime) -> None:
    """From `since`, or else for every cycle that has not fired, until the next change that waits."""
    zone = plan.phases[-1].timing.zone
    present = local_name(now, zone)
    if since is None:
        if as_text(payload) != at(row, plan, now, zone):
            row.payload, plan.payloads = as_text(payload), [one for one in plan.payloads if one.since > present]
        return
    start = local_name(since + timedelta(seconds=1) - TICK, zone)
    earlier = [one for one in plan.payloads if one.since < start]
    later = [one for one in plan.payloads if one.since > max(start, present)]
    is_news = _value(as_text(payload)) != _value(as_text(earlier[-1].payload) if earlier else row.payload)
    plan.payloads = earlier + ([PayloadChange(start, payload)] if is_news else []) + later
    if len(plan.payloads) > MOST_CHANGES:
        oldest = plan.payloads.pop(0)
        if oldest.since > present:
            raise Problem(409, f"effective_at: {MOST_CHANGES} changes of the payload are already waiting")
        # A backfill could no longer give an earlier cycle its own payload.
        forgotten = instant_of_local(oldest.since, zone) - TICK
        row.payload, row.backfill_after = as_text(oldest.payload), max(forgotten, row.backfill_after or forgotten)


def _value(payload: str) -> object:
    """Sending the earlier payload again calls a change off, however it is spaced. 1.0 is still not 1.00."""
    return json.loads(payload, parse_float=tuple, parse_int=tuple)
