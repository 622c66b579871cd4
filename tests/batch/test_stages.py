"""Repeats, races and lost leases, with the test taking each step and answering as the runner."""

import asyncio
import json
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import msgspec
import pytest
from msgspec import Raw

import duely_batch
import duely_bus
from duely_batch import batches, feed, results
from duely_batch.gather import Gather
from duely_batch.objects import Objects
from duely_batch.scatter import Scatter
from duely_batch.stages import StageQueue
from duely_bus import outbox
from duely_chassis.database import Database
from duely_chassis.migrate import migrate
from duely_messages.batches import Result, Results, Upload
from duely_messages.topics import BATCH_GATHER, BATCH_RECORDS, EVENTS
from tests.support.waiting import eventually

OK = {"success": True, "message": "Ok."}


class OneBatch:
    def __init__(self, db, folder):
        self.db, self.folder, self.id = db, folder, uuid4()
        objects = Objects(folder.as_uri())
        # A lease of no length has expired as soon as anyone looks.
        self.scatter = StageQueue(db, Scatter(db, objects), timedelta(0))
        self.gather = StageQueue(db, Gather(db, objects), timedelta(0))

    async def upload(self, records):
        (self.folder / "in").write_text(json.dumps(records))
        owner = {"partner_id": uuid4(), "job_id": uuid4(), "job": "job"}
        await batches.sql.create(self.db, id=self.id, **owner, records_per_call=1, name=None, input_key="in")

    async def claim(self, queue):
        async with self.db.transaction() as tx:
            await queue.inbox.apply(tx, [Upload(self.id)] * 2)
        return await queue.claim(4, [])

    async def run(self, queue):
        [claim] = await self.claim(queue)
        finished = [(claim, await queue.perform(claim))]
        await queue.finish(finished * 2)

    async def answer(self, *indexes, sequence=1, state="done", result=None):
        answers = [Result(index, 0, sequence, state, Raw(json.dumps(result)), None) for index in indexes]
        async with self.db.transaction() as tx:
            await results.apply(tx, [Results(self.id, answers)])

    async def sent(self, topic):
        rows = await self.db.call("fetch", "SELECT messages FROM outbox WHERE topic = $1 ORDER BY id", topic.name)
        return [msgspec.json.decode(m.value, type=topic.type) for row in rows for m in outbox.unpack(row[0])]

    async def called(self):
        return [call.index for message in await self.sent(BATCH_RECORDS) for call in message.calls]

    async def row(self):
        return await self.db.call("fetchrow", "SELECT * FROM batches")

    async def responses(self):
        summary = json.loads((self.folder / (await self.row())["summary_key"]).read_bytes())
        return [record["response"] for record in summary["records"]]


@pytest.fixture
async def batch(database_url, tmp_path):
    db = Database(database_url, "batch")
    await db.open()
    await migrate(db, [Path(package.__file__).parent / "migrations" for package in (duely_batch, duely_bus)])
    yield OneBatch(db, tmp_path)
    await db.close()


async def test_the_last_records_finishing_together_and_twice_gather_once(batch):
    await batch.upload(list(range(4)))
    await batch.run(batch.scatter)
    await asyncio.gather(*(batch.answer(index) for index in [1, 2, 3, 4] * 2))

    assert len(await batch.sent(BATCH_GATHER)) == 1
    await batch.run(batch.gather)
    await batch.answer(1, 2, 3, 4)
    assert await batch.claim(batch.scatter) == await batch.claim(batch.gather) == []
    assert await batch.responses() == [OK] * 4
    assert [event.type for event in await batch.sent(EVENTS)] == ["batch.started", "batch.done"]


async def test_only_a_newer_result_gives_a_new_revision(batch):
    await batch.upload(["a"])
    await batch.run(batch.scatter)
    await batch.answer(1, sequence=3, state="needs_review")
    await batch.run(batch.gather)
    assert [response["success"] for response in await batch.responses()] == [None]

    await batch.answer(1, sequence=4)
    await batch.answer(1, sequence=3, state="needs_review")
    await batch.run(batch.gather)
    row = await batch.row()
    assert (row["revision"], row["succeeded"], row["needs_review"]) == (2, 1, 0)
    assert await batch.responses() == [OK]


async def test_a_summary_is_not_published_if_a_task_changed_meanwhile(batch):
    await batch.upload(["a"])
    await batch.run(batch.scatter)
    await batch.answer(1, state="needs_review")
    [claim] = await batch.claim(batch.gather)
    draft = await batch.gather.perform(claim)
    await batch.answer(1, sequence=2)
    await batch.gather.finish([(claim, draft)])

    assert (await batch.row())["summary_key"] is None
    assert len(await batch.sent(BATCH_GATHER)) == 2
    await batch.run(batch.gather)
    assert ((await batch.row())["revision"], await batch.responses()) == (1, [OK])


async def test_a_scatter_that_lost_its_lease_changes_nothing_and_the_next_sends_each_record_once(batch):
    await batch.upload(list(range(2500)))
    [lost] = await batch.claim(batch.scatter)
    outcome = await batch.scatter.perform(lost)
    assert await batch.scatter.reap() == 1
    [claim] = await eventually(lambda: batch.claim(batch.scatter))

    await batch.scatter.finish([(lost, outcome)])
    assert await batch.called() == []
    await batch.scatter.finish([(claim, await batch.scatter.perform(claim))])
    assert await batch.called() == list(range(1, 2501))


async def test_the_window_is_bounded_and_slow_records_do_not_block_it(batch):
    window = feed.WINDOW * 1000
    await batch.upload(list(range(3 * window)))
    await batch.run(batch.scatter)
    assert await batch.called() == list(range(1, window + 1))

    await batch.answer(*(index for index in range(1, window + 1) if index % 1000))
    assert await batch.called() == list(range(1, 2 * window - 1000 + 1))


async def test_results_too_large_to_read_at_once_all_reach_the_summary(batch):
    await batch.upload(list(range(31)))
    await batch.run(batch.scatter)
    values = [f"{index}" * 100_000 if index % 3 != 1 else None for index in range(1, 32)]
    for index, value in enumerate(values, 1):
        await batch.answer(index, result=value)
    await batch.run(batch.gather)

    assert await batch.responses() == [{**OK, "result": value} if value else OK for value in values]
