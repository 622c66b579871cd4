"""After the resume, puts all unfinished runs of the forgotten stretch in doubt, so that the list is whole at once."""

from collections.abc import Sequence
from uuid import UUID

from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.recovery.hold import Recovery
from duely_runner.queue import tables
from duely_runner.restores import doubts

sql = load_sql(__file__, "sweep")

# Each search reads past the runs that are done with, so it finds many. Each is then read with its result.
_FOUND_AT_ONCE = 50_000
_LOCKED_AT_ONCE = 200
_IDLE_SECONDS = 0.5


class Sweep:
    def __init__(self, db: Database, recovery: Recovery) -> None:
        self._db = db
        self._recovery = recovery
        self._swept: set[UUID] = set()

    async def one_pass(self) -> float:
        if (findings := {finding.id for finding in self._recovery.findings}) <= self._swept:
            return _IDLE_SECONDS
        until = (await doubts.read_stretch(self._db)).until
        if until and (ids := await sql.to_doubt(self._db, until=until, limit=_FOUND_AT_ONCE)):
            await weigh_each(self._db, ids)
        else:
            self._swept = findings
        return _IDLE_SECONDS


async def weigh_each(db: Database, ids: Sequence[UUID], only_recall: bool = False) -> None:
    for start in range(0, len(ids), _LOCKED_AT_ONCE):
        async with db.transaction() as tx:
            if runs := await tables.lock(tx, ids[start : start + _LOCKED_AT_ONCE]):
                await doubts.weigh(tx, runs, runs[0].now, only_recall=only_recall)


async def count_in_doubt(db: Database) -> int:
    """Those that are in doubt, and those that will be."""
    count: int = await sql.count_in_doubt(db, until=(await doubts.read_stretch(db)).until)
    return count
