"""What a restored scheduler reads back, and what it does about the rest."""

import os
from collections import Counter
from datetime import UTC, datetime

import pytest
from msgspec import Raw, structs

from duely_contracts.activations import CancelSchedule, ReviewSchedule
from duely_contracts.outcomes import Outcomes, RunNews
from duely_contracts.topics import ACTIVATIONS, EVENTS, SCHEDULES
from duely_platform.db.gate import GateClosed
from duely_platform.http.problems import Problem
from duely_scheduler.dispatch import ticker
from duely_scheduler.outcomes.intake import INBOX
from duely_scheduler.recovery.waiting import Waiting
from duely_scheduler.schedules import store
from tests.scheduler import stage
from tests.scheduler.any_rule import AnyRule
from tests.scheduler.backups import Backup
from tests.scheduler.beside_model import BesideModel
from tests.scheduler.stage import DAILY, DAY, HOUR, PARTNER, day, drain, edit, make, ran, read, sent


def with_restores(use):
    class Restored(use):
        """A restore must change nothing that the model, the preview or the history can see."""

        async def begin(self):
            await self.db.call("execute", "DELETE FROM search_terms; DELETE FROM findings")
            self.backup = await Backup(self.db).take()
            await super().begin()

        def moves(self):
            return [*super().moves(), self.back_up, *[self.restore] * 4]

        async def look(self):
            for topic in (SCHEDULES, ACTIVATIONS, EVENTS):
                self.backup.published[topic.name] += await sent(self.db, topic)
            return await super().look()

        async def back_up(self):
            self.note("back up")
            await self.backup.take()

        async def restore(self):
            self.note("restore")
            before = await self.known()
            await self.backup.put_back()
            for _ in range(self.random.choice([1, 2])):
                await self.backup.recall(self.now, polls_of=self.random.choice([7, 2000]))
            await self.db.call("execute", "DELETE FROM findings")
            await stage.up_since(self.db, self.now)
            assert await self.known() == before
            self.tally["restores"] += 1

        async def known(self):
            shown = (await read(self.db, self.schedule, self.now)).model_dump(include={"runs", "state", "etag"})
            history = await self.db.call("fetch", "SELECT * FROM occurrences ORDER BY nominal_at")
            return shown, history, (await stage.preview(self.db, self.schedule, self.now))[0]

    return Restored


@pytest.mark.parametrize(("use", "seeds"), [(BesideModel, "0:3"), (AnyRule, "0:2")])
async def test_a_schedule_under_random_use_is_read_back_as_it_was(db, use, seeds):
    tally = Counter()
    for seed in range(*map(int, os.environ.get("MODEL_SEEDS", seeds).split(":"))):
        await with_restores(use)(db, seed, tally).play(25)

    assert tally["restores"] and tally["ran"]


async def delete(db, schedule):
    async with db.transaction() as tx:
        await store.delete(tx, PARTNER, schedule.id)


async def test_a_deletion_holds_and_its_external_id_passes_to_the_schedule_that_took_it(db):
    old = await make(db, DAILY, external_id="order-1")
    backup = await Backup(db).take()
    await delete(db, old)
    await delete(db, await make(db, DAILY, external_id="order-1"))
    new = await make(db, DAILY, external_id="order-1")
    await backup.put_back()

    await backup.recall(day(-1))
    await backup.recall(day(-1))

    assert await backup.finish() == {"forgotten_schedule_changes": []}
    await drain(db, day(0))
    messages = await sent(db, ACTIVATIONS)
    assert CancelSchedule(PARTNER, old.id) in messages
    assert [one.schedule_id for one in messages if not isinstance(one, CancelSchedule)] == [new.id]


async def test_a_repeat_with_a_forgotten_external_id_gives_way_to_the_first_and_charges_nothing(db):
    backup = await Backup(db).take()
    once, daily = {"start_at": None, "external_id": "order-1"}, {"external_id": "order-2"}
    paid = await make(db, {"at": day(-2).isoformat()}, **once, now=day(-4))
    cancelled = await make(db, DAILY, **daily, now=day(-4))
    await drain(db, day(-2))
    await backup.put_back()
    repeat = await make(db, {"at": day(-2).isoformat()}, **once, now=day(-1))
    await delete(db, await make(db, DAILY, **daily, now=day(-1)))
    await backup.publish()

    await backup.recall(day(-1))
    await backup.recall(day(-1))

    assert await backup.finish() == {
        "forgotten_schedule_changes": [],
        "schedules_made_twice": [str(repeat.id)],
        "paused_schedules": [str(cancelled.id)],
    }
    await drain(db, day(1))
    assert all(isinstance(one, CancelSchedule) for one in await sent(db, ACTIVATIONS))
    assert [(await read(db, one)).external_id for one in (paid, repeat)] == ["order-1", None]
    assert (await read(db, repeat)).error.endswith(str(paid.id))


async def test_a_schedule_whose_change_cannot_be_read_back_is_paused_and_one_that_is_lost_is_named(db):
    large, retimed, moved = [await make(db, DAILY) for _ in range(3)]
    backup = await Backup(db).take()
    for n in range(2):
        await edit(
            db, large, day(-2), payload=Raw(b'"' + b"\\\\" * 130_000 + b'%d"' % n), effective_at=f"2090-03-0{n + 1}"
        )
    await backup.publish()
    await edit(db, retimed, day(-1), recurrence={"every": "PT12H"}, accept=["twice_in_period"])
    await edit(db, moved, day(-1), recurrence={"cron": "0 10 * * *"})
    lost = await make(db, DAILY)
    await db.call("execute", "DELETE FROM outbox WHERE topic = 'schedules'")
    await drain(db, day(0) + HOUR)
    await backup.put_back()

    await backup.recall(day(0) + 2 * HOUR)

    to_do = await backup.finish()
    assert to_do["lost_schedules"] == [str(lost.id)]
    assert set(to_do["paused_schedules"]) == {str(large.id), str(retimed.id)}
    await drain(db, day(1))
    assert [(run.schedule_id, run.nominal_at) for run in await sent(db, ACTIVATIONS)] == [(moved.id, day(1))]
    await stage.resume(db, retimed, day(1))
    assert (await read(db, retimed)).error is None


async def test_with_no_stream_a_missed_cycle_is_listed_and_no_instalment_is_missed(db):
    start = datetime.now(UTC).replace(microsecond=0) - 2 * DAY - HOUR
    timing = {"recurrence": {"every": "P1D"}, "start_at": start.isoformat(), "now": start - HOUR, "on_missed": "skip"}
    plain, counted = await make(db, **timing), await make(db, **timing, max_runs=2)
    await stage.up_since(db, start - HOUR)
    backup = await Backup(db).take()
    await backup.put_back()
    await db.call(
        "execute", "INSERT INTO downtimes (since, until) VALUES ($1, now() - interval '1 minute')", start - HOUR
    )
    await db.call("execute", "UPDATE findings SET since = $1", start - HOUR)
    await stage.up_since(db, datetime.now(UTC))

    assert await backup.finish() == {"forgotten_schedule_changes": [], "missed_cycles": [str(plain.id)]}

    assert await ran(db) == [(start, start), (start + DAY, start + DAY)]
    assert (await read(db, counted)).state == "done"


async def test_a_cycle_that_is_missed_just_after_the_finding_is_listed(db):
    due = datetime.now(UTC).replace(microsecond=0) - HOUR
    late = await make(db, recurrence={"every": "P1D"}, start_at=due.isoformat(), now=due - DAY, on_missed="skip")
    backup = await Backup(db).take()
    await backup.put_back()
    backup.finding = structs.replace(backup.finding, since=due - DAY, until=due - HOUR)
    await db.call("execute", "INSERT INTO downtimes (since, until) VALUES ($1, $2)", due - DAY, due + HOUR / 2)
    await stage.up_since(db, datetime.now(UTC))

    assert (await backup.finish())["missed_cycles"] == [str(late.id)]


async def test_failures_pause_a_restored_schedule_unless_a_resume_had_answered_them(db):
    answered, paused, failing = [await make(db, DAILY, pause_after_failures=limit) for limit in (1, 1, 2)]
    await drain(db, day(0))
    backup = await Backup(db).take()

    def failure(n, *schedules):
        return Outcomes(PARTNER, day(n), [RunNews(one.id, day(n), 3, "failed", day(n)) for one in schedules])

    async def hear(messages):
        async with db.transaction() as tx:
            await INBOX.apply(tx, messages)

    await hear([first := failure(0, answered, paused, failing)])
    await stage.resume(db, answered, day(0) + HOUR)
    await drain(db, day(1))
    await backup.put_back()

    await backup.recall(day(1))
    await hear([first, failure(1, failing)])

    assert [(await read(db, one)).state for one in (answered, paused, failing)] == ["active", "paused", "paused"]
    assert [(event.type, event.subject) for event in await sent(db, EVENTS)] == [("schedule.paused", failing.id)]


async def test_events_after_a_restore_come_after_those_that_were_lost_and_have_other_ids(db):
    one, other = await make(db, DAILY), await make(db, DAILY)
    backup = await Backup(db).take()

    async def use():
        await stage.pause(db, one, day(-2))
        await stage.resume(db, one, day(-1))
        await delete(db, other)
        return await sent(db, EVENTS)

    forgotten = await use()
    await backup.put_back()
    new = await use()

    assert len({event.id for event in forgotten + new}) == 6
    assert max(event.data.sequence for event in forgotten) < new[0].data.sequence < new[1].data.sequence
    assert new[2].data.sequence == new[0].data.sequence


async def test_nothing_fires_or_is_edited_before_kafka_is_asked_or_while_catching_up(db, monkeypatch):
    monkeypatch.setattr("duely_scheduler.recovery.waiting._ASKING_SECONDS", 0)
    await make(db, {"at": "2020-01-01T00:00"}, start_at=None)
    recovery = Backup(db).recovery
    waiting = Waiting(recovery)

    recovery.has_witness = True
    await ticker.dispatch_once_caught_up(recovery)
    await waiting.or_refuse(needs_witness=False)
    with pytest.raises(Problem, match="Kafka"):
        await waiting.or_refuse(needs_witness=True)

    with waiting.unless_behind():
        await make(db, DAILY)
        recovery.ask_again()  # as a connection to another server does
        with pytest.raises(GateClosed):
            await make(db, DAILY)

    await recovery.declare("behind")
    recovery.note_answer(recovery.question)
    await ticker.dispatch_once_caught_up(recovery)
    with pytest.raises(Problem, match="catching up"):
        await waiting.or_refuse(needs_witness=False)
    assert await ran(db) == []

    await db.call("execute", "UPDATE findings SET caught_up = true; DELETE FROM downtimes")
    await recovery.refresh()
    await waiting.or_refuse(needs_witness=True)
    await ticker.dispatch_once_caught_up(recovery)
    assert await ran(db) == []  # This Kafka is a stranger.
    recovery.has_stream = lambda: True
    await ticker.dispatch_once_caught_up(recovery)
    assert len(await ran(db)) == 1


async def test_a_pause_or_a_new_time_that_is_redone_during_the_hold_has_the_earlier_runs_reviewed(db):
    paused, retimed, renamed, late = [await make(db, DAILY) for _ in range(4)]
    backup = await Backup(db).take()
    await backup.put_back()
    await backup.finish()
    now, until = day(0) + HOUR, day(5).isoformat()

    await edit(db, paused, now, paused_until=until)
    await edit(db, retimed, now, recurrence={"cron": "0 10 * * *"})
    await edit(db, renamed, now, external_id="order-1", recurrence=DAILY)
    await db.call("execute", "UPDATE findings SET resumed_at = now()")
    await edit(db, late, now, paused_until=until)

    reviews = [one for one in await sent(db, ACTIVATIONS) if isinstance(one, ReviewSchedule)]
    assert reviews == [ReviewSchedule(PARTNER, one.id, now) for one in (paused, retimed)]
