"""A batch whose every step is taken by the test, which also answers as the runner."""

import json
from datetime import timedelta
from uuid import uuid4

from msgspec import Raw

from duely_batch import formats
from duely_batch.batches import store as batches
from duely_batch.batches.store import Terms
from duely_batch.pipeline import feed, release, results
from duely_batch.pipeline.admission import Admission
from duely_batch.pipeline.gather import Gather
from duely_batch.pipeline.scatter import Scatter
from duely_batch.pipeline.stages import StageQueue
from duely_batch.storage import records
from duely_batch.storage.objects import Objects
from duely_batch.storage.tasks import SHOWN
from duely_contracts.batches import Records, Result, Results, Upload
from duely_contracts.identity import Identity
from duely_contracts.job_directory import KnownJob
from duely_contracts.topics import BATCH_RECORDS
from tests.support.messages import in_outbox

ANYONE = Identity(uuid4())


async def one_key_will_do(batch):
    return False


class OneBatch:
    def __init__(self, db, folder):
        self.db, self.folder, self.id = db, folder, uuid4()
        objects = Objects(folder.as_uri())
        # A lease of no length has expired as soon as anyone looks.
        self.scatter = StageQueue(db, Admission(Scatter(db, objects), one_key_will_do), timedelta(0))
        self.gather = StageQueue(db, Gather(db, objects), timedelta(0))

    async def upload(self, records, per_call=1, partner_id=None, job=None, **terms):
        (self.folder / str(self.id)).write_text(json.dumps(records))
        file = {"name": None, "input_key": str(self.id), "options": formats.choose(), "terms": Terms(**terms)}
        job = job or KnownJob(uuid4(), "job", per_call)
        async with self.db.transaction() as tx:
            await batches.create(tx, id=self.id, partner_id=partner_id or uuid4(), job=job, **file)

    async def claim(self, queue):
        async with self.db.transaction() as tx:
            await queue.inbox.apply(tx, [Upload(self.id)] * 2)
        return await queue.claim(4, [])

    async def run(self, queue):
        if (await self.row())["reversed"]:  # skips the wait for more reversals
            await self.db.call("execute", "UPDATE batches SET work = 'waiting', work_at = now() WHERE id = $1", self.id)
        [claim] = await self.claim(queue)
        finished = [(claim, await queue.perform(claim))]
        await queue.finish(finished * 2)
        if (await self.row())["work"] == "waiting":  # it turned out to be large, or is to be screened
            await self.run(queue)

    async def steer(self, action, *more):
        async with self.db.transaction() as tx:
            [batch] = await batches.lock(tx, ids=[self.id])
            await action(tx, batch, *more)

    async def redrive(self):
        await self.steer(feed.redrive)
        await self.run(self.scatter)

    async def approve(self, *accepted, repeats=None):
        await self.steer(release.approve, ANYONE, accepted, repeats)
        await self.run(self.scatter)

    async def answer(self, *indexes, sequence=1, state="done", result=None, redrive=0, error=None):
        answers = [Result(index, redrive, sequence, state, Raw(json.dumps(result)), error) for index in indexes]
        await self.deliver([Results(self.id, answers)])

    async def deliver(self, messages):
        while messages:
            async with self.db.transaction() as tx:
                messages = await results.apply(tx, messages)

    async def sent(self, topic):
        return await in_outbox(self.db, topic)

    async def called(self):
        return [call.index for _, call in await self.calls()]

    async def calls(self):
        own = [one for one in await self.sent(BATCH_RECORDS) if isinstance(one, Records) and one.batch_id == self.id]
        return [(message.redrive, call) for message in own for call in message.calls]

    async def states(self):
        [stored] = await batches.lock(self.db, ids=[self.id])
        return [SHOWN[entry[1].state] async for some in records.read(self.db, stored) for entry in some]

    async def row(self):
        return await self.db.call("fetchrow", "SELECT * FROM batches WHERE id = $1", self.id)

    async def responses(self):
        summary = json.loads((self.folder / (await self.row())["summary_key"]).read_bytes())
        return [record["response"] for record in summary["records"]]
