"""A restored runner's tables, given the messages that it had published. Its passes are called one by one."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import msgspec
import pytest

from duely_bus import outbox
from duely_contracts.activations import Activation, CancelSchedule
from duely_contracts.batches import Call, Records
from duely_contracts.events import EventData, new_event
from duely_contracts.topics import BATCH_RESULTS, EVENTS
from duely_platform.recovery import findings
from duely_platform.recovery.findings import LOWEST_FLOOR
from duely_platform.secrets.vault import Vault
from duely_runner.jobs.store import by_ids
from duely_runner.policy.run import Outcome
from duely_runner.queue import intake
from duely_runner.queue.leases import RunQueue
from duely_runner.restores import one_offs, recall, sweep
from tests.runner.test_claims import NEW_JOB
from tests.support.schema import migrated

PARTNER, NULL, DAY = uuid4(), msgspec.Raw(b"null"), timedelta(days=1)


class Runner:
    def __init__(self, db, job):
        self.db, self.job = db, job
        self.queue = RunQueue(db, Vault(["key"]), None, timedelta(hours=1))

    async def take(self, *messages):
        async with self.db.transaction() as tx:
            await (intake.take_records if isinstance(messages[0], Records) else intake.take_activations)(tx, messages)

    def activation(self, ago=timedelta(0), schedule=None, **more):
        at = datetime.now(UTC) - ago
        return Activation(uuid4(), PARTNER, self.job, schedule or uuid4(), None, at, at, NULL, **more)

    def records(self):
        return Records(uuid4(), PARTNER, self.job, 0, [Call(1, NULL)], uploaded_at=datetime.now(UTC))

    async def call(self):
        """The ids of the runs that get an attempt."""
        claims = await self.queue.claim(100, [])
        if claims:
            await self.queue.finish([(claim, Outcome("success", '"paid"')) for claim in claims])
        return {claim.run.id for claim in claims if claim.run.state == "started"}

    async def one_off(self, key, found=()):
        [job] = await by_ids(self.db, ids=[self.job])
        async with self.db.transaction() as tx:
            return await one_offs.store(tx, intake.NewRun(uuid4(), PARTNER, self.job, "1"), job, key, 30 * DAY, found)

    async def published(self):
        rows = await self.db.call("fetch", "WITH sent AS (DELETE FROM outbox RETURNING *) TABLE sent ORDER BY id")
        return {
            topic: [
                msgspec.json.decode(message.value, type=topic.type)
                for row in rows
                if row["topic"] == topic.name
                for message in outbox.unpack(row["messages"])
            ]
            for topic in (EVENTS, BATCH_RESULTS)
        }

    async def find(self, service="runner", since=DAY):
        said = {"service": service, "cause": "declared", "message": "", "since": datetime.now(UTC) - since}
        return await findings.insert(
            self.db, **said, proves_loss=False, seen=0, lowest_floor=LOWEST_FLOOR, retention=DAY
        )

    async def catch_up(self, finding, published):
        for one in recall.RECALLS:
            async with self.db.transaction() as tx:
                await one.apply(tx, finding, published[one.topic])
        await recall.finish_catching_up(self.db, finding)

    async def resume(self, nothing_lost=False):
        await self.db.call("execute", "UPDATE findings SET (resumed_at, nothing_lost) = (now(), $1)", nothing_lost)

    async def states(self):
        return dict(await self.db.call("fetch", "SELECT id, state FROM runs"))


@pytest.fixture
async def runner(database_url):
    async with migrated(database_url, "runner") as db:
        yield Runner(db, await db.call("fetchval", NEW_JOB.replace("noop", "with-no-check"), PARTNER))


async def test_runs_that_were_seen_to_end_need_no_review_and_what_is_lost_is_named(runner):
    db, schedule = runner.db, uuid4()
    paid = [runner.activation(schedule=schedule, overlap="skip") for _ in range(2)]
    deleted, records, lost_job = runner.activation(), runner.records(), uuid4()
    await runner.take(deleted, CancelSchedule(PARTNER, deleted.schedule_id))
    await runner.take(*(msgspec.structs.replace(one, overlap="allow") for one in paid))
    await runner.take(records)
    lost = await runner.one_off("key")
    ended = dict.fromkeys(await runner.call(), "done") | {deleted.run_id: "cancelled"}
    published, unheard, now = await runner.published(), runner.activation(), datetime.now(UTC)
    published[EVENTS].append(new_event("run.started", uuid4(), PARTNER, now, EventData(2, lost_job, "new")))
    published[EVENTS].append(new_event("job.paused", runner.job, PARTNER, now, EventData(1, runner.job)))
    await db.call("execute", "TRUNCATE runs, history")

    finding = await runner.find()
    await runner.take(*paid, deleted, unheard, CancelSchedule(PARTNER, deleted.schedule_id))
    await runner.take(records)
    await runner.catch_up(finding, published)

    assert await runner.states() == {id_: ended[id_] for id_ in ended.keys() - {lost}} | {unheard.run_id: "scheduled"}
    assert await db.call("fetchval", "SELECT result FROM runs WHERE batch_id IS NOT NULL") == '"paid"'
    assert (await runner.published())[EVENTS] == []
    named = {one.code: "".join(one.subjects) for one in await findings.read_to_do(db) if one.subjects}
    assert named.keys() == {"lost_jobs", "lost_runs_ended", "lost_runs_unfinished"}
    assert (str(lost) in named["lost_runs_ended"], str(lost_job) in named["lost_jobs"]) == (True, True)
    assert await db.call("fetchval", "UPDATE jobs SET paused = false WHERE paused RETURNING id") == runner.job
    assert (await runner.call(), await sweep.count_in_doubt(db)) == (set(), 1)

    await runner.resume()
    assert await runner.one_off("key", [finding]) == lost
    fresh = await runner.one_off("another key", [finding])
    assert await runner.call() == {fresh}
    assert await runner.states() == ended | {unheard.run_id: "needs_review", fresh: "done"}
    [review] = [event for event in (await runner.published())[EVENTS] if event.subject != fresh]
    assert (review.subject, review.data.sequence >= LOWEST_FLOOR) == (unheard.run_id, True)


async def test_nothing_lost_lifts_the_doubt_but_not_a_cancellation(runner):
    kept, deleted = runner.activation(), runner.activation()
    await runner.take(kept, deleted)
    await runner.find()
    await runner.take(CancelSchedule(PARTNER, deleted.schedule_id))
    assert await runner.call() == set()
    await runner.resume(nothing_lost=True)
    assert await runner.call() == {kept.run_id}
    assert await runner.states() == {kept.run_id: "done", deleted.run_id: "cancelled"}


async def test_after_another_services_restore_only_what_retention_has_removed_is_doubted(runner):
    await runner.db.call("execute", "UPDATE retention_mark SET removed_before = now() - interval '30 days'")
    old, recent = runner.activation(ago=35 * DAY), runner.activation(ago=25 * DAY)
    await runner.find("scheduler", since=40 * DAY)
    await runner.take(old, recent)
    assert await runner.call() == set()
    await runner.resume()
    assert await runner.call() == {recent.run_id}
    assert (await runner.states())[old.run_id] == "needs_review"


async def test_a_record_that_comes_again_is_answered_again_and_not_called(runner):
    await runner.take(records := runner.records())
    await runner.call()
    [answer] = (await runner.published())[BATCH_RESULTS]
    await runner.take(records)
    assert ((await runner.published())[BATCH_RESULTS], await runner.call()) == ([answer], set())
