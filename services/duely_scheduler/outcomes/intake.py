"""The inbox for what the runner says of the schedules' runs."""

from collections.abc import Sequence

from duely_bus.inbox import MOST_ROWS, Inbox
from duely_bus.outbox import in_groups
from duely_contracts.outcomes import Outcomes
from duely_contracts.topics import OUTCOMES
from duely_platform.db.database import Transaction
from duely_platform.db.sql import brief_columns, load_sql
from duely_scheduler.outcomes import last_runs, streaks

sql = load_sql(__file__, "intake")

_record = sql.rows("record", streaks.Outcome)


async def _store(tx: Transaction, messages: Sequence[Outcomes]) -> Sequence[Outcomes]:
    taken = next(in_groups(messages, lambda one: len(one.runs), MOST_ROWS))
    if rows := [
        (run.schedule_id, run.nominal_at, run.sequence, run.state, run.due_at, one.at)
        for one in taken
        for run in one.runs
    ]:
        heard = brief_columns(("ids", "times", "sequences", "states", "due_ats", "ats"), rows)
        if await sql.lock_schedules(tx, **heard) and (changed := await _record(tx, **heard)):
            await streaks.pause_where_too_long(tx, changed)
        # Last, since everything that locks both takes `schedules` before `last_runs`.
        await last_runs.sql.record(tx, **heard)
    return messages[len(taken) :]


# However old a message is, the sequence that shows it to be a repeat is kept for as long as it could matter.
INBOX = Inbox("outcomes", OUTCOMES, _store, takes_old=True)
