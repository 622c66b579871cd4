"""Reads the activations back, so that a cycle which fired in the forgotten stretch is settled, and counts."""

from collections.abc import Sequence

from msgspec import structs

from duely_contracts.activations import Activation, ToRunner
from duely_platform.db.database import Transaction
from duely_platform.recovery.findings import Finding
from duely_scheduler.cycles import history
from duely_scheduler.cycles.locked_schedule import Fired, LockedSchedule
from duely_scheduler.cycles.models import Origin
from duely_scheduler.cycles.plan import Cycle
from duely_scheduler.outcomes import deadlines, streaks
from duely_scheduler.recovery import recalled


async def recall(tx: Transaction, finding: Finding, messages: Sequence[ToRunner]) -> None:
    """After the journal. A schedule is then as its last entry left it, and lacks only what has fired since."""
    runs = list({one.run_id: one for one in messages if isinstance(one, Activation)}.values())
    known = await recalled.lock(tx, {run.schedule_id for run in runs})
    lost = {
        run.schedule_id: recalled.named(run.schedule_id, run.partner_id, run.external_id)
        for run in runs
        if run.schedule_id not in known
    }
    await recalled.note_lost(tx, finding, lost)
    for run, origin in await history.record_if_new(tx, [(run, _origin(run)) for run in runs]):
        if schedule := known.get(run.schedule_id):
            schedule.fired.append(Fired(run, origin))
            schedule.row.note_run(run.due_at, run.nominal_at)
            if origin == "rule":
                _settle(schedule, run)
    fired = [one for one in known.values() if one.fired]
    await recalled.save(tx, fired)
    await deadlines.set_for(tx, fired)
    for one in fired:
        if since := one.plan.counted_since:
            one.fired = [own for own in one.fired if own.run.due_at >= since]
    await streaks.follow(tx, fired)


def _origin(run: Activation) -> Origin:
    # Format 1 named no cycles, but a trigger has never been on a whole second.
    if run.cycle is None and (run.timezone or run.nominal_at.microsecond):
        return "trigger"
    return "backfill" if run.backfill else "rule"


def _settle(schedule: LockedSchedule, run: Activation) -> None:
    row = schedule.row
    if cycle := _still_open(schedule, run):
        schedule.agenda.settle(schedule.agenda.rows.setdefault(cycle.name, cycle))
        row.runs += 1
        row.last_at = max(run.due_at, row.last_at or run.due_at)
    elif run.cycle and (row.last_at is None or row.last_at < run.due_at):
        # Its timing has no such cycle, so the cycles that it does have would run beside those of the forgotten one.
        recalled.stop(schedule)


def _still_open(schedule: LockedSchedule, run: Activation) -> Cycle | None:
    agenda, name = schedule.agenda, run.cycle
    if name is None:
        found = [*agenda.pending(), *(generator.at(run.nominal_at) for generator in agenda.generators)]
        name = next((one.name for one in found if one and one.nominal_at == run.nominal_at), None)
    if name in agenda.rows:
        return agenda.rows[name] if agenda.rows[name].state != "settled" else None
    if name is None or not agenda.is_beyond_mark(name) or not (generator := agenda.generator_of(name)):
        return None
    nominal_at = generator.nominal_of(name)
    return structs.replace(generator.cycle(nominal_at, run.due_at), due_at=run.due_at) if nominal_at else None
