"""Each transaction of the runner's inboxes writes a bounded number of runs, however many one message stands for."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import msgspec
import pytest

from duely_bus.inbox import Inbox
from duely_bus.transport import Message
from duely_contracts.activations import Activation, CancelSchedule
from duely_contracts.batches import Call, CancelBatch, Records
from duely_contracts.topics import ACTIVATIONS, BATCH_RECORDS
from duely_runner.queue import intake
from tests.runner.test_claims import NEW_JOB
from tests.support.schema import migrated

PARTNER, OWNER, NOW, NULL = uuid4(), uuid4(), datetime.now(UTC), msgspec.Raw(b"null")
BY_TRANSACTION = """SELECT ARRAY(
    SELECT count(*) FROM (SELECT xmin FROM live_runs UNION ALL SELECT xmin FROM ended_runs WHERE state > '') AS run
    GROUP BY xmin::text ORDER BY 1 DESC
)"""


def of_a_schedule(job):
    runs = [Activation(uuid4(), PARTNER, job, OWNER, None, NOW, NOW, NULL) for _ in range(25)]
    return Inbox("test", ACTIVATIONS, intake.take_activations), runs, CancelSchedule(PARTNER, OWNER)


def of_a_batch(job):
    chunks = [Records(OWNER, PARTNER, job, 0, [Call(5 * n + i, NULL) for i in range(1, 6)]) for n in range(5)]
    return Inbox("test", BATCH_RECORDS, intake.take_records), chunks, CancelBatch(OWNER, PARTNER)


@pytest.mark.parametrize("source", [of_a_schedule, of_a_batch])
async def test_many_runs_are_stored_and_cancelled_a_few_at_a_time(database_url, monkeypatch, source):
    monkeypatch.setattr(intake, "MOST_ROWS", 10)
    async with migrated(database_url, "runner") as db:
        inbox, work, cancellation = source(await db.call("fetchval", NEW_JOB, PARTNER))

        async def deliver(*bodies):
            await inbox.deliver(db, timedelta(days=1), [Message(b"", msgspec.json.encode(body)) for body in bodies])

        await deliver(*work)
        assert await db.call("fetchval", BY_TRANSACTION) == [10, 10, 5]
        # A run in flight stays unfinished when it is cancelled, and must not be found again and again.
        started = "state = 'started', ready_at = NULL, lease_until = now() + '1 h'"
        await db.call("execute", f"UPDATE live_runs SET {started} WHERE id IN (SELECT id FROM runs LIMIT 10)")
        await deliver(cancellation)
        assert await db.call("fetchval", BY_TRANSACTION) == [10, 10, 5]
        assert await db.call("fetchval", "SELECT count(*) FROM runs WHERE cancelling OR state = 'cancelled'") == 25
