"""`expect_done_within`: which cycles are expected, and by when."""

from collections.abc import Sequence

from duely_platform.db.database import Transaction
from duely_platform.db.sql import columns, load_sql
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.schedules.row import StoredSchedule

sql = load_sql(__file__, "deadlines")


async def set_for(tx: Transaction, schedules: Sequence[LockedSchedule]) -> None:
    """For the cycles that these have just fired or missed. Any other skip is one that somebody asked for."""
    rows = []
    for one in schedules:
        if within := one.row.expect_done_within:
            cycles = [(fired.run.nominal_at, fired.run.due_at) for fired in one.fired if fired.origin != "trigger"]
            cycles += [(skip.nominal_at, skip.due_at) for skip in one.skips if skip.reason == "missed"]
            rows += [(one.row.id, nominal_at, due_at, due_at + within) for nominal_at, due_at in cycles]
    if rows:
        await sql.add(tx, **columns(("ids", "times", "due_ats", "deadlines"), rows))


async def follow_edit(tx: Transaction, row: StoredSchedule) -> None:
    """Before the row is stored."""
    await sql.follow_edit(tx, id=row.id, within=row.expect_done_within)
