"""The loop that tells the runner whether a schedule still exists, before one of its runs makes another try.

The message that cancels a deleted schedule's runs can be held up, and no try may overtake it.
"""

from uuid import UUID

from duely_contracts.job_directory import JobDirectory
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "later_tries")

_IDLE_SECONDS = 1.0
_ASKED_AGAIN_SECONDS = 0.1


class LaterTries:
    def __init__(self, db: Database, runner: JobDirectory) -> None:
        self._db, self._runner = db, runner
        self._asked: set[UUID] = set()

    async def one_pass(self) -> float:
        asked = self._asked
        # Looked up just before each call, so that no answer is kept through an outage.
        live = set(await sql.existing(self._db, ids=list(asked))) if asked else set()
        try:
            self._asked = await self._runner.due_tries(live, asked - live)
        except ConnectionError:
            # No try is made while the runner is away, and its absence is no failure of this service.
            return _IDLE_SECONDS
        if not self._asked:
            return _IDLE_SECONDS
        return _ASKED_AGAIN_SECONDS if self._asked == asked else 0
