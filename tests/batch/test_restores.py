"""The batch service's tables are put back, with the test as Kafka and as a runner that forgets nothing."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch
from uuid import uuid4

import msgspec
import pytest
from msgspec import Raw

from duely_batch.drops.intake import Intake
from duely_batch.pipeline import feed, release
from duely_batch.pipeline.admission import Admission
from duely_batch.recovery import ask_again, recall
from duely_batch.recovery.catch_up import CatchUp
from duely_batch.storage.objects import Objects
from duely_contracts.batches import CancelBatch, Records, Result, Results
from duely_contracts.topics import BATCH_RECORDS, BATCH_UPLOADS, EVENTS
from duely_platform.recovery import findings
from tests.batch.one_batch import ANYONE, OneBatch
from tests.batch.payouts import Payouts, warned
from tests.support.schema import migrated

TABLES = ("batches", "chunks", "responses", "record_keys", "reopened_keys", "drops")


class World(Payouts):
    """`paid` counts each reference that a new run carried. The outbox is never emptied, and serves as the topics."""

    def __init__(self, db, folder):
        super().__init__(db, folder)
        self.any, self.objects = OneBatch(db, folder), Objects(folder.as_uri())
        self.paid, self.runs, self.results, self.read = Counter(), {}, [], 0
        self.runners_findings = []

    async def look_up(self, *_):
        return self.job

    find = look_up

    async def findings(self):
        return self.runners_findings

    async def sql(self, text, *values):
        return await self.db.call("fetchval", text, *values)

    async def work(self, until_idle=True, failing=""):
        """Every stage of every batch. The runner answers at most one round unless `until_idle`."""
        while True:
            await self.stages()
            messages = (await self.any.sent(BATCH_RECORDS))[self.read :]
            self.read += len(messages)
            for message in messages:
                if isinstance(message, Records):
                    self.results.append(
                        Results(message.batch_id, [self.call(message, c, failing) for c in message.calls])
                    )
                    await self.any.deliver(self.results[-1:])
            if not (messages and until_idle):
                return

    async def stages(self):
        for queue in (self.any.scatter, self.any.scatter, self.any.gather):
            idle = "work IS NULL AND stage IN ('received', 'gathering')"
            await self.sql(f"UPDATE batches SET work = 'waiting', work_at = now() WHERE {idle}")
            while claims := await queue.claim(4, []):
                await queue.finish([(claim, await queue.perform(claim)) for claim in claims])

    def call(self, message, call, failing):
        if (run := (message.batch_id, call.index, message.redrive)) not in self.runs:
            payload = json.loads(bytes(call.payload))
            refs = [record["ref"] for record in (payload if call.count else [payload])]
            self.paid.update(ref for ref in refs if ref not in failing)
            each = [{"success": ref not in failing} for ref in refs]
            result = Raw(json.dumps(each if call.count else each[0]))
            self.runs[run] = Result(call.index, message.redrive, 2, "done", result, None)
        return self.runs[run]

    async def back_up(self):
        self.since, self.offset = await self.sql("SELECT now()"), len(self.results)
        for table in TABLES:
            await self.sql(f"CREATE TABLE old_{table} AS TABLE {table}")
        await self.sql("ALTER TABLE old_batches DROP stage")

    async def restore(self, has_topics=True):
        """Returns the subjects of each thing to do."""
        for table in (*TABLES, "recalled_batches"):
            await self.sql(f"DELETE FROM {table}")
        for table in TABLES:
            names = "SELECT string_agg(quote_ident(attname), ',') FROM pg_attribute WHERE attrelid = $1::text::regclass"
            columns = await self.sql(f"{names} AND attnum > 0 AND NOT attisdropped", f"old_{table}")
            await self.sql(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM old_{table}")
        return await self.catch_up(has_topics)

    async def catch_up(self, has_topics=True):
        cause = {"service": "batch", "cause": "declared", "message": "", "proves_loss": False, "seen": 0}
        week = timedelta(days=7)
        finding = await findings.insert(self.db, **cause, since=self.since, lowest_floor=10**7, retention=week)
        # Twice, as after a failure at the very end.
        for _ in range(2):
            await findings.sql.clear_to_do(self.db, ids=[finding.id])
            recalls = [(BATCH_UPLOADS, recall.note_batches), (BATCH_RECORDS, recall.note_batches)]
            for topic, note in [*recalls, (EVENTS, recall.note_events)] if has_topics else ():
                messages = await self.any.sent(topic)
                async with self.db.transaction() as tx:
                    await note(tx, finding, messages)
            await CatchUp(self.db, self.objects, self, week).run(finding, [finding], has_topics)
        if has_topics:
            await self.any.deliver(self.results[self.offset :])
        own = [one for one in await findings.read_to_do(self.db) if one.finding_id == finding.id]
        return {one.code: [subject.split()[1] for subject in one.subjects] for one in own}

    async def done(self, refs, failing="", **terms):
        batch = await self.upload(refs, **terms)
        await self.work(failing=failing)
        return batch


async def shown(batch):
    row = await batch.row()
    return row["state"], "".join(state[0] for state in await batch.states()), row["duplicates"], row["not_run"]


@pytest.fixture
async def pay(database_url, tmp_path, monkeypatch):
    monkeypatch.setattr("duely_batch.storage.chunks.MOST_RECORDS", 3)
    monkeypatch.setattr("duely_batch.pipeline.sending.WINDOW", 1)
    async with migrated(database_url, "batch") as db:
        yield World(db, tmp_path)


@pytest.mark.parametrize(("per_call", "unique_by"), [(1, None), (3, ("ref",))])
async def test_forgotten_uploads_and_decisions_come_back_and_nothing_is_paid_twice(pay, per_call, unique_by):
    pay.job = replace(pay.job, records_per_call=per_call)
    pay.rules(unique_by=unique_by)
    redriven = await pay.done("abcd", failing="ac")
    approved, withdrawn = await pay.done("efg", hold=True), await pay.done("h", hold=True)
    stopped = await pay.upload("123456789")
    await pay.stages()
    await pay.back_up()

    await pay.work(until_idle=False)
    await stopped.steer(feed.stop, "cancelled")
    await withdrawn.steer(feed.stop, "cancelled")
    await approved.approve()
    await redriven.redrive()
    first = await pay.done("ijk")
    overlapping = await pay.done("liJjk", repeats="skip")
    held = await pay.done("m", hold=True)
    ended = [redriven, approved, withdrawn, stopped, first, overlapping, held]
    before = [await shown(batch) for batch in ended]
    running = await pay.upload("rstuvwxyz")
    await pay.work(until_idle=False)
    forgotten = await pay.any.sent(EVENTS)

    for _ in range(2):
        assert await pay.restore() == {}
        await pay.work()
        assert [await shown(batch) for batch in ended] == before
        assert await shown(running) == ("done", "s" * 9, 0, 0)
    assert (await approved.row())["approved_at"]
    for again in ("abcd", "efg", "ijk", "rstuvwxyz"):
        await pay.done(again, repeats="skip")
    assert pay.paid == Counter("abcdefg123456ijklJrstuvwxyz")
    later = [event for event in (await pay.any.sent(EVENTS))[len(forgotten) :] if event.subject == first.id]
    assert later
    assert not {event.id for event in later} & {event.id for event in forgotten}
    assert later[0].data.sequence >= 10**7


@pytest.mark.parametrize(("per_call", "unique_by"), [(1, ("ref",)), (2, None)])
async def test_with_an_older_object_store_what_was_sent_still_stands(pay, per_call, unique_by):
    pay.job = replace(pay.job, records_per_call=per_call)
    pay.rules(unique_by=unique_by)
    kept = await pay.done("k")
    unread = await pay.upload("u", hold=True)
    await pay.back_up()
    whole = await pay.done("abcd", failing="d")
    held = await pay.done("h", hold=True)
    cut = await pay.upload("123456789")
    await pay.work(until_idle=False)
    shutil.rmtree(pay.folder)
    pay.folder.mkdir()

    to_do = await pay.restore()
    assert to_do == {"batch_files_lost": [str(cut.id)], "batches_lost": sorted([str(held.id), str(unread.id)])}
    await pay.work()
    assert await shown(whole) == ("done", "sssf", 0, 0)
    assert [(await batch.row())["state"] for batch in (cut, unread)] == ["failed", "failed"]
    assert await kept.responses() == [{"success": True}]
    for again in ("abcd", "123456789"):
        await pay.done(again, repeats="skip")
    assert pay.paid == Counter("kabcd123456789")


async def test_a_redrive_that_was_cut_short_is_listed_and_a_later_one_is_left_alone(pay):
    batch = await pay.done("abcdefghi", failing="abcdefghi")
    await pay.back_up()
    await batch.redrive()
    await pay.work(until_idle=False)
    assert await pay.restore() == {"redrives_cut_short": [str(batch.id)]}
    await pay.work()
    assert await shown(batch) == ("done", "ssssssfff", 0, 0)
    await batch.steer(feed.redrive)
    await pay.catch_up()
    await pay.work()
    assert pay.paid == Counter("abcdefghi")


@pytest.mark.parametrize("has_topics", [True, False])
async def test_what_a_staging_copy_writes_to_the_same_store_never_runs(pay, has_topics):
    held = await pay.done("h", hold=True)
    await pay.back_up()
    await pay.catch_up()  # From here on it is the copy, which has findings and topics of its own.
    await held.approve()
    await pay.done("s")
    for table in ("outbox", "things_to_do", "findings"):
        await pay.sql(f"DELETE FROM {table}")
    pay.paid, pay.runs, pay.results, pay.read = Counter(), {}, [], 0

    await pay.restore(has_topics)
    await pay.work()

    assert pay.paid == {}
    assert await pay.sql("SELECT array_agg(state) FROM batches") == ["held"] * (1 if has_topics else 2)


async def test_a_batch_that_had_ended_costs_the_store_no_request_of_its_own(pay):
    await pay.done("a")
    await pay.back_up()
    with patch.object(pay.objects, "has", wraps=pay.objects.has) as has:
        await pay.restore(has_topics=False)
    assert await pay.sql("SELECT summary_key FROM batches")
    has.assert_not_called()


async def test_a_damaged_manifest_stops_no_other_batch(pay):
    await pay.back_up()
    damaged, garbled, whole = [await pay.done(ref) for ref in "abc"]
    folder = pay.folder / "manifests" / str(pay.partner)
    manifest = json.loads((folder / str(damaged.id)).read_text())
    (folder / str(damaged.id)).write_text(json.dumps(manifest | {"job_id": None}))
    (folder / str(garbled.id)).write_bytes(b"\xff{")
    assert await pay.restore() == {"batches_damaged": [str(damaged.id)]}
    await pay.work()
    assert [await shown(batch) for batch in (garbled, whole)] == [("done", "s", 0, 0)] * 2


async def test_a_file_that_ran_and_cannot_come_back_is_not_listed_as_one_to_send_again(pay):
    await pay.back_up()
    batch = await pay.done("a")
    shutil.rmtree(pay.folder / "manifests")
    pay.job = None
    assert await pay.restore() == {"batches_lost_after_running": [str(batch.id)]}


async def test_an_approval_that_second_approver_has_withdrawn_does_not_come_back(pay):
    batch = await pay.done("a", hold=True)
    uploader = replace(ANYONE, key_id=uuid4())
    await pay.sql("UPDATE batches SET uploaded_by = $1", uploader.key_id)
    await batch.steer(release.approve, uploader, (), None)
    with patch.object(Admission, "_has_gained_rule", return_value=True):
        await pay.work()
    await pay.back_up()
    await pay.restore()
    await pay.work()
    assert ((await batch.row())["state"], pay.paid) == ("held", {})


async def test_with_no_topics_a_forgotten_file_is_held_and_stands_against_its_repeat(pay):
    running = await pay.upload("123456")
    await pay.stages()
    await pay.back_up()
    forgotten = await pay.done("abc")
    to_do = await pay.restore(has_topics=False)
    assert to_do == {
        "uploads_unknown": [],
        "batches_to_approve": [str(forgotten.id)],
        "batches_to_compare": [str(running.id)],
    }
    assert (await forgotten.row())["state"] == "held"
    repeat, new = await pay.done("abc"), await pay.done("x")
    assert ((await repeat.row())["duplicate_of"], await warned(new)) == (forgotten.id, ["may_have_run"])
    await forgotten.approve("may_have_run")
    await pay.work()
    assert [(await batch.row())["state"] for batch in (running, forgotten)] == ["done", "done"]
    assert pay.paid == Counter("123456abcx")
    await pay.sql("UPDATE findings SET nothing_lost = true")
    assert await warned(await pay.done("y")) == []


@pytest.mark.parametrize("lost", ["nothing", "manifests"])
async def test_a_dropped_file_is_not_taken_again_and_counts_from_when_it_was_written(pay, lost):
    path = pay.folder / "input" / str(pay.partner) / "pay" / "a.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text('{"ref": "a"}\n')
    entry, intake = pay.objects.find(str(path.relative_to(pay.folder))), Intake(pay.db, pay.objects, pay)
    await pay.back_up()
    await intake.take(entry)
    await pay.work()
    shutil.rmtree(pay.folder / lost, ignore_errors=True)
    assert await pay.restore() == {}
    await intake.take(entry)
    await pay.work()
    assert [message.uploaded_at for message in await pay.any.sent(BATCH_RECORDS)] == [entry.written_at]
    assert await pay.sql("SELECT state FROM batches JOIN drops ON batch_id = id") == "done"


async def test_a_runner_that_lost_calls_is_sent_them_once_more_with_their_stop(pay):
    batch = await pay.send("abcdef")
    await batch.answer(2)
    await batch.steer(feed.stop, "cancelled")
    await pay.sql("DELETE FROM outbox")
    now = await pay.sql("SELECT now()")
    behind = findings.Finding(uuid4(), "runner", "behind", "", now, now, True, caught_up=True)
    pay.runners_findings = [behind, msgspec.structs.replace(behind, id=uuid4(), cause="dropped_messages")]
    for _ in range(2):
        await ask_again.after_runners_findings(pay.db, pay, has_topics=True)
    assert await batch.called() == [1, 3]
    assert (await batch.sent(BATCH_RECORDS))[-1] == CancelBatch(batch.id, pay.partner, 0)
