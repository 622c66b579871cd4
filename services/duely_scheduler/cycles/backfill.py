"""Runs that a person asks for: one extra now, or past cycles that did not run."""

import asyncio
from datetime import datetime, timedelta
from itertools import islice, takewhile

from duely_platform.db.database import Transaction
from duely_platform.http.problems import invalid
from duely_recurrence import Occurrence
from duely_recurrence.zones import wall_at
from duely_scheduler.cycles import history
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.models import Backfill, Origin, PastOccurrence
from duely_scheduler.cycles.plan import Cycle
from duely_scheduler.cycles.times import BEGINNING, EARLIEST, TICK, read_end, read_time, written
from duely_scheduler.cycles.timing import Timing

MOST = 10_000
_MOST_BYTES = 64 * 1024 * 1024
# How far a cycle's nominal time can have moved since it ran, by an edit or by new zone data.
_MOVED = timedelta(days=3)
_COMPARED = timedelta(days=400)


def note_new_rule(schedule: LockedSchedule, old: Timing | None, boundary: datetime) -> None:
    """A backfill may reach back past `boundary` only as far as `old`, the one earlier timing, had the same dates."""
    row, plan, new, known = schedule.row, schedule.plan, schedule.timing, boundary
    if old and old.parsed.naming.kind == new.parsed.naming.kind == "date":
        first, last = (str(wall_at(at, new.zone).date()) for at in (boundary - _COMPARED, boundary))
        differing = max(_dates(old, first, last) ^ _dates(new, first, last), default=first)
        known = min(new.parsed.naming.end_of(differing), boundary)
        plan.retimed_until = max(boundary, plan.retimed_until or boundary)
    row.backfill_after = max(known, row.backfill_after or known)


def _dates(timing: Timing, after: str, last: str) -> set[str]:
    rule, _, _, naming, _ = timing.parsed
    return set(takewhile(lambda name: name <= last, map(naming.name_of, rule.after(naming.end_of(after)))))


def trigger(schedule: LockedSchedule) -> PastOccurrence:
    # Never on a whole second, where it could take the nominal time of one of the rule's own cycles.
    now, zone = schedule.now if schedule.now.microsecond else schedule.now - TICK, schedule.timing.zone
    return _start(schedule, Cycle("", now, now, wall_at(now, zone).date(), zone.key), "trigger")


async def backfill(tx: Transaction, schedule: LockedSchedule, request: Backfill) -> list[PastOccurrence]:
    generator, now, row = schedule.agenda.generators[-1], schedule.now, schedule.row
    timing = generator.timing
    since, until = read_time(request.since, timing.zone, "from"), read_end(request.until, timing.zone, "until")
    if until < since:
        raise invalid("until", "is before from")
    if (known := await _unknown_until(tx, schedule, since)) and since <= known:
        why = "before that the rule was another, or the history is gone"
        raise invalid("from", f"must be after {written(known)}: {why}")
    most = min(MOST, _MOST_BYTES // row.size)
    timeline = timing.timeline(since - TICK, min(until, now))
    times = await asyncio.to_thread(list[Occurrence], islice(timeline.following(BEGINNING), most + 1))
    if len(times) > most:
        raise invalid("until", f"the range holds more than {most:,} occurrences; backfill it in parts")
    # Due now, or a job's expires_after would skip them all.
    cycles = await asyncio.to_thread(lambda: [generator.cycle(one.nominal_at, now - generator.offset) for one in times])
    if timing.kind == "at" and cycles:
        cycles[0].name = generator.phase.mark  # its time may have moved since it was named
    wanted = await _without_run(tx, schedule, cycles)
    if request.dry_run:
        return [PastOccurrence(cycle=one.name, nominal_at=one.nominal_at, due_at=now) for one in wanted]
    return await asyncio.to_thread(lambda: [_start(schedule, one, "backfill") for one in wanted])


async def _unknown_until(tx: Transaction, schedule: LockedSchedule, since: datetime) -> datetime | None:
    """Up to when the history cannot tell what has run, for a backfill from `since`."""
    known, retimed = schedule.row.backfill_after, schedule.plan.retimed_until
    if known is None or retimed is None or retimed <= known or retimed < since:
        return known
    unnamed = await history.sql.last_unnamed(tx, id=schedule.row.id, since=since - _MOVED, until=retimed + _MOVED)
    # The cycle at either limit may have a later time by now.
    return min(max(known, unnamed or known) + _MOVED, retimed)


async def _without_run(tx: Transaction, schedule: LockedSchedule, cycles: list[Cycle]) -> list[Cycle]:
    """Those that were skipped or passed: not one that ran, that an override skipped, or that is to come."""
    agenda = schedule.agenda
    margin = timedelta(0) if schedule.timing.parsed.naming.kind == "instant" else _MOVED
    times = [one.nominal_at for one in cycles] or [EARLIEST + _MOVED]
    past = await history.ran_or_skipped_by_override(
        tx, id=schedule.row.id, since=min(times) - margin, until=max(times) + margin
    )
    taken = {one.cycle or one.nominal_at for one in past} | {row.name for row in agenda.pending()}
    taken |= {fired.run.cycle or fired.run.nominal_at for fired in schedule.fired}
    taken |= {skip.cycle or skip.nominal_at for skip in schedule.skips if skip.reason == "override"}
    settled = (one for one in cycles if one.name in agenda.rows or not agenda.is_beyond_mark(one.name))
    return [one for one in settled if taken.isdisjoint((one.name, one.nominal_at))]


def _start(schedule: LockedSchedule, cycle: Cycle, origin: Origin) -> PastOccurrence:
    run = schedule.start_run(cycle, origin)
    return PastOccurrence(
        cycle=run.cycle, nominal_at=run.nominal_at, due_at=run.due_at, run_id=run.run_id, origin=origin
    )
