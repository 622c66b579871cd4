"""Batches of one job, with the test taking each step and answering as the runner."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from duely_batch.batches import retention
from duely_batch.batches import store as batches
from duely_batch.pipeline import feed
from duely_batch.storage import summaries
from duely_batch.storage.objects import Objects
from duely_contracts.files import FileRules
from duely_contracts.job_directory import KnownJob
from tests.batch.one_batch import OneBatch


class Payouts:
    def __init__(self, db, folder):
        self.db, self.folder, self.partner = db, folder, uuid4()
        self.job = KnownJob(uuid4(), "pay", 1)

    def rules(self, **rules):
        self.job = replace(self.job, files=FileRules(**rules))

    async def upload(self, refs, **terms):
        batch = OneBatch(self.db, self.folder)
        records = [{"ref": ref} if isinstance(ref, str) else ref for ref in refs]
        await batch.upload(records, partner_id=self.partner, job=self.job, **terms)
        return batch

    async def send(self, refs, **terms):
        batch = await self.upload(refs, **terms)
        await batch.run(batch.scatter)
        await self.gather(batch)
        return batch

    async def ran(self, refs, failing="", **terms):
        batch = await self.send(refs, **terms)
        await self.answer(batch, failing)
        return batch

    async def answer(self, batch, failing=""):
        for redrive, call in await batch.calls():
            failed = json.loads(bytes(call.payload))["ref"] in failing
            await batch.answer(call.index, redrive=redrive, state="failed" if failed else "done")
        await self.gather(batch)

    async def gather(self, batch):
        if (await batch.row())["state"] == "gathering":
            await batch.run(batch.gather)

    async def cancel(self, batch):
        await batch.steer(feed.stop, "cancelled")
        await self.gather(batch)

    async def pass_days(self, days):
        ago = timedelta(days=days)
        await self.db.call(
            "execute",
            "UPDATE batches SET created_at = created_at - $1::interval, finished_at = finished_at - $1,"
            " ran_until = ran_until - $1",
            ago,
        )
        for table in ("record_keys", "reopened_keys"):
            earlier = "taken_at = taken_at - $1::interval, keep_until = keep_until - $1"
            await self.db.call("execute", f"UPDATE {table} SET {earlier}", ago)

    async def forget(self):
        while await retention.remove_ended(Objects(self.folder.as_uri()), self.db, datetime.now(UTC), 1000):
            pass


async def sent(batch, redrive=0):
    return "".join(json.loads(bytes(call.payload))["ref"] for own, call in await batch.calls() if own == redrive)


async def summary(batch, **corrected):
    [stored] = await batches.lock(batch.db, ids=[batch.id])
    blocks = summaries.convert(stored, lambda: (batch.folder / stored.summary_key).open("rb"), "json", None, None)
    rows = json.loads(b"".join(blocks))["records"]
    return [row | {"request": {"ref": corrected.get(row["request"]["ref"], row["request"]["ref"])}} for row in rows]


async def warned(batch):
    return list(json.loads((await batch.row())["warnings"]))
