"""Puts a scheduler's tables back as they were, and hands it what it has sent since."""

from unittest.mock import patch

from duely_contracts.topics import ACTIVATIONS, EVENTS, SCHEDULES
from duely_platform.recovery import findings
from duely_platform.recovery.hold import Recovery
from duely_platform.settings import ServiceSettings
from duely_scheduler.recovery import catching_up
from tests.scheduler import stage

_TABLES = (
    "schedules", "cycles", "occurrences", "skips", "outcomes", "deleted_schedules", "deleted_external_ids",
    "search_terms", "idempotency_keys", "dispatch_clock", "downtimes",
)  # fmt: skip


class Backup:
    def __init__(self, db):
        self.db = db
        self.published = {topic.name: [] for topic in (SCHEDULES, ACTIVATIONS, EVENTS)}
        self.recovery = Recovery("scheduler", db, ServiceSettings.model_construct(retention=30 * stage.DAY))

    async def take(self):
        self._rows = {
            table: await self.db.call("fetchval", f"SELECT json_agg(own)::text FROM {table} AS own")
            for table in _TABLES
        }
        return self

    async def publish(self):
        for topic in (SCHEDULES, ACTIVATIONS, EVENTS):
            self.published[topic.name] += await stage.sent(self.db, topic)
        await self.db.call("execute", "DELETE FROM outbox")

    async def put_back(self):
        await self.publish()
        await self.db.call("execute", "".join(f"DELETE FROM {table};" for table in _TABLES))
        for table, rows in self._rows.items():
            statement = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, $1::text::json)"
            await self.db.call("execute", statement, rows)
        self.finding = await self.recovery.declare("declared")

    async def recall(self, now, polls_of=2000):
        """It is given all that was ever sent, and so also what it remembers."""

        async def clock(tx):
            return now

        with patch("duely_scheduler.cycles.store.now", clock):
            for recall in catching_up.RECALLS:
                messages = self.published[recall.topic.name]
                for first in range(0, len(messages), polls_of):
                    async with self.db.transaction() as tx:
                        await recall.apply(tx, self.finding, messages[first : first + polls_of])

    async def finish(self):
        """Returns the subjects of each thing to do."""
        await catching_up.finish(self.recovery, self.finding)
        await self.db.call("execute", "UPDATE findings SET caught_up = true")
        return {one.code: [name[:36] for name in one.subjects] for one in await findings.read_to_do(self.db)}
