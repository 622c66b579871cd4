"""A restored runner's tables, given the messages that it had published. Its passes are called one by one."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch
from uuid import uuid4

import msgspec
import pytest

from duely_contracts.activations import Activation, CancelSchedule, ReviewSchedule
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
from tests.support.messages import in_outbox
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

    async def one_off(self, key, has_stream=True):
        [job], found = await by_ids(self.db, ids=[self.job]), await findings.read_all(self.db)
        run = intake.NewRun(uuid4(), PARTNER, self.job, "1")
        async with self.db.transaction() as tx:
            return await one_offs.store(tx, run, job, key, 30 * DAY, found, has_stream)

    async def published(self):
        sent = {topic: await in_outbox(self.db, topic) for topic in (EVENTS, BATCH_RESULTS)}
        await self.db.call("execute", "DELETE FROM outbox")
        return sent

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
    await db.call("execute", "TRUNCATE live_runs, ended_runs, history")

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
    assert await runner.one_off("key") == lost
    fresh = await runner.one_off("another key")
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


async def test_with_no_kafka_a_lost_one_off_is_checked_under_its_old_id_also_long_after_the_resume(runner):
    db = runner.db
    await db.call("execute", "UPDATE jobs SET reconcile_url = 'http://127.0.0.1/check'")
    lost = await runner.one_off("key")
    await runner.find()
    await runner.resume()

    scenes = (14, False, True, True), (1, True, True, False), (31, False, False, False)
    for days, has_stream, is_old, is_checked in scenes:
        await db.call("execute", "TRUNCATE live_runs, ended_runs, history")
        with patch.object(one_offs, "datetime") as clock:
            clock.now.return_value = datetime.now(UTC) + days * DAY
            again = await runner.one_off("key", has_stream)
        assert (again == lost, not await runner.call()) == (is_old, is_checked)


async def test_a_pause_that_is_redone_during_the_hold_leaves_its_runs_to_a_person(runner):
    await runner.db.call("execute", "UPDATE jobs SET idempotent = true, timeout = '0'")
    schedule = uuid4()
    in_stretch, spared = (runner.activation(DAY / n, schedule) for n in (2, 3))
    await runner.find()
    in_hold = runner.activation(schedule=schedule)
    review = ReviewSchedule(PARTNER, schedule, datetime.now(UTC), [spared.run_id])
    later = runner.activation(schedule=schedule)
    await runner.take(in_stretch, spared, in_hold, review, later)
    await runner.resume()

    assert await runner.call() | await runner.call() == {spared.run_id, later.run_id}
    await sweep.weigh_each(runner.db, [in_stretch.run_id])
    found = "SELECT array_agg(id) FROM runs WHERE state = 'needs_review' AND error LIKE 'its schedule was paused%'"
    assert set(await runner.db.call("fetchval", found)) == {in_stretch.run_id, in_hold.run_id}


async def test_a_run_is_not_skipped_for_one_that_only_looks_unfinished(runner):
    schedule = uuid4()
    await runner.take(runner.activation(DAY / 2, schedule), runner.activation(DAY / 3, schedule, overlap="skip"))
    await runner.find()
    await runner.db.call("execute", "UPDATE findings SET caught_up = true")
    first, second = (runner.activation(schedule=schedule, overlap="skip") for _ in range(2))
    await runner.take(runner.activation(DAY / 4, schedule, overlap="skip"), first, second)
    states = await runner.states()
    assert (states[first.run_id], states[second.run_id]) == ("scheduled", "skipped")
