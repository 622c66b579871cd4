"""A schedule's `last_run` and `last_success_at`. Its own row names the run, and the runner says how it stands."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from msgspec import Struct

from duely_contracts.activations import occurrence_run_id
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_scheduler.schedules.models import LastRun, LastState
from duely_scheduler.schedules.row import StoredSchedule

sql = load_sql(__file__, "last_runs")


class Heard(Struct, gc=False):
    schedule_id: UUID
    due_at: datetime
    nominal_at: datetime
    state: LastState
    success_at: datetime | None


_of = sql.rows("of", Heard)


async def of(db: Database | Transaction, rows: Sequence[StoredSchedule]) -> dict[UUID, Heard]:
    return {one.schedule_id: one for one in await _of(db, ids=[row.id for row in rows])} if rows else {}


def last_run(row: StoredSchedule, heard: Heard | None) -> LastRun | None:
    if heard and row.has_no_run_after(heard.due_at, heard.nominal_at):
        return LastRun(id=occurrence_run_id(row.id, heard.nominal_at), state=heard.state, due_at=heard.due_at)
    if row.last_run_due_at and row.last_run_nominal_at:
        id_ = occurrence_run_id(row.id, row.last_run_nominal_at)
        return LastRun(id=id_, state="scheduled", due_at=row.last_run_due_at)
    return None
