"""The record of settled cycles: each with its run, or with the reason why it had none."""

import logging
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct
from prometheus_client import Gauge

from duely_contracts.activations import Activation, occurrence_run_id
from duely_platform.db.database import Transaction
from duely_platform.db.sql import brief_columns, columns, load_sql
from duely_scheduler.cycles.locked_schedule import LockedSchedule, Skip
from duely_scheduler.cycles.models import Origin, Reason
from duely_scheduler.cycles.times import TICK, written

log = logging.getLogger(__name__)
sql = load_sql(__file__, "history")

# Not a counter: orders are missed as a process starts, before Prometheus has seen that counter at zero.
MISSED = Gauge("duely_cycles_missed", "Cycles, or long runs of them, that were recorded as missed in the last hour.")

_OF_RUNS = ("id", "partner_id", "due_at", "nominal_at", "origin", "cycle")


class Named(Struct):
    cycle: str | None
    nominal_at: datetime


class _Refused(Named):
    schedule_id: UUID


class Entry(Named):
    due_at: datetime
    origin: Origin | None
    reason: Reason | None
    until: datetime | None
    rank: str


page = sql.rows("page", Entry)
ran_or_skipped_by_override = sql.rows("ran_or_skipped_by_override", Named)
_record_runs = sql.rows("record_runs", _Refused)
_record_skips = sql.rows("record_skips", _Refused)


async def record_runs(tx: Transaction, schedules: Sequence[LockedSchedule]) -> list[tuple[Activation, LockedSchedule]]:
    """Returns those that had not been recorded before.

    A change of zone can give a cycle the nominal time, and so the run id, that another cycle has used. Its time is
    then taken as a microsecond later, or the runner would take the new order for a repeat.
    """
    todo = everything = [(fired.run, fired.origin, one) for one in schedules for fired in one.fired]
    repeats = set()
    while todo:
        rows = [(run.schedule_id, run.partner_id, run.due_at, run.nominal_at, why, run.cycle) for run, why, _ in todo]
        refused = _keys(await _record_runs(tx, **brief_columns(_OF_RUNS, rows)))
        clashing = [one for one in todo if refused and (one[0].schedule_id, one[0].nominal_at, one[0].cycle) in refused]
        todo = []
        for run, origin, schedule in clashing:
            if await sql.is_same_order(tx, id=run.schedule_id, nominal_at=run.nominal_at, cycle=run.cycle):
                repeats.add(id(run))
            else:
                run.nominal_at += TICK
                run.run_id = occurrence_run_id(run.schedule_id, run.nominal_at)
                todo.append((run, origin, schedule))
    return [(run, schedule) for run, _, schedule in everything if id(run) not in repeats]


async def record_if_new(tx: Transaction, runs: Sequence[tuple[Activation, Origin]]) -> list[tuple[Activation, Origin]]:
    """For runs that have been sent, and so keep their ids. Returns those that had not been recorded before."""
    if not runs:
        return []
    rows = [(run.schedule_id, run.partner_id, run.due_at, run.nominal_at, why, run.cycle) for run, why in runs]
    refused = _keys(await _record_runs(tx, **brief_columns(_OF_RUNS, rows)))
    return [(run, why) for run, why in runs if (run.schedule_id, run.nominal_at, run.cycle) not in refused]


async def record_skips(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    todo = [(one.row, skip) for one in schedules for skip in one.skips]
    while todo:
        rows = [(row.id, row.partner_id, *skip) for row, skip in todo]
        refused = _keys(await _record_skips(tx, **columns(("id", "partner_id", *Skip._fields), rows)))
        clashing = [(row, skip) for row, skip in todo if (row.id, skip.nominal_at, skip.cycle) in refused]
        todo = [(row, skip._replace(nominal_at=skip.nominal_at + TICK)) for row, skip in clashing]
    for one in schedules:
        if missed := [skip for skip in one.skips if skip.reason == "missed"]:
            first, last = written(missed[0].nominal_at), written(missed[-1].until or missed[-1].nominal_at)
            log.warning(
                "schedule %s of partner %s missed its cycles from %s to %s", one.row.id, one.row.partner_id, first, last
            )


def _keys(refused: list[_Refused]) -> set[tuple[UUID, datetime, str | None]]:
    return {(one.schedule_id, one.nominal_at, one.cycle) for one in refused}
