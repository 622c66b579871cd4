"""`last_run` and `expect_done_within`, with events handed to the inbox, and a runner that has stopped."""

import asyncio
import socket
from itertools import permutations

import msgspec
import pytest

from duely_bus.transport import Message
from duely_contracts.activations import occurrence_run_id
from duely_contracts.job_directory import JobDirectory
from duely_contracts.outcomes import Outcomes, RunNews
from duely_contracts.topics import EVENTS
from duely_scheduler.outcomes import gauges, overdue
from duely_scheduler.outcomes.intake import INBOX
from duely_scheduler.schedules import job_uses, store
from tests.scheduler.stage import (
    DAILY,
    DAY,
    HOUR,
    JOB,
    PARTNER,
    SECOND,
    day,
    drain,
    edit,
    make,
    override,
    pause,
    read,
    sent,
    up_since,
)


@pytest.fixture
async def watch(db, monkeypatch):
    """Two schedulers make a pass each, at once."""
    monkeypatch.setattr(overdue, "PATIENCE_SECONDS", 0)
    with socket.socket() as stopped:
        stopped.bind(("127.0.0.1", 0))
        runner = JobDirectory(f"http://127.0.0.1:{stopped.getsockname()[1]}", "token")

        async def passes(now, unread=0):
            replicas = [overdue.Watch(db, runner, lambda: asyncio.sleep(0, unread)) for _ in range(2)]
            await asyncio.gather(*(one.one_pass(now) for one in replicas))
            return await told(db)

        yield passes
        await runner.close()


async def told(db):
    names = [event.type.removeprefix("schedule.") for event in await sent(db, EVENTS)]
    return [name for name in names if name in ("overdue", "recovered")]


async def hear(db, schedule, cycle, state, after=SECOND, sequence=3):
    news = Outcomes(PARTNER, day(cycle) + after, [RunNews(schedule.id, day(cycle), sequence, state, day(cycle))])
    await INBOX.deliver(db, DAY, [Message(b"", msgspec.json.encode(news), None)])


async def fired(db, cycles=1, within="PT1H", **fields):
    schedule = await make(db, DAILY, expect_done_within=within, **fields)
    await drain(db, day(cycles - 1))
    return schedule


async def test_the_last_run_is_the_latest_in_any_order_of_events(db):
    orders = list(permutations([(0, "done"), (1, "retrying", SECOND, 3), (1, "failed", HOUR, 5)]))
    schedules = [await make(db, DAILY) for _ in orders]
    await drain(db, day(1))
    for schedule, order in zip(schedules, orders, strict=True):
        for news in (*order, order[0]):
            await hear(db, schedule, *news)
        shown = await read(db, schedule)
        assert dict(shown.last_run) == {
            "id": occurrence_run_id(schedule.id, day(1)),
            "state": "failed",
            "due_at": day(1),
        }
        assert shown.last_success_at == day(0) + SECOND
    await drain(db, day(2))
    last = (await read(db, schedule)).last_run
    assert (last.state, last.due_at) == ("scheduled", day(2))


async def test_a_stopped_runner_is_told_once_and_only_a_new_success_recovers(db, watch):
    schedule = await fired(db, 2)
    await hear(db, schedule, 0, "done")
    assert await watch(day(1) + HOUR - SECOND) == []
    assert await watch(day(1) + HOUR) == ["overdue"]
    data = (await sent(db, EVENTS))[-1].data
    assert (data.due_at, data.until, data.error) == (day(1), day(1) + HOUR, "the runner is not answering")
    await drain(db, day(2))
    await hear(db, schedule, 0, "done")
    assert await watch(day(2) + HOUR) == ["overdue"]
    assert (await read(db, schedule)).overdue_since == day(1) + HOUR
    for _ in range(2):
        await hear(db, schedule, 1, "done", DAY + 2 * HOUR)
        assert await watch(day(2) + 3 * HOUR) == ["overdue", "recovered"]
    assert (await read(db, schedule)).overdue_since is None
    await drain(db, day(3))
    assert await watch(day(3) + HOUR) == ["overdue", "recovered", "overdue"]


async def test_unread_events_are_waited_for_and_a_reversal_is_no_alarm(db, watch):
    schedule = await fired(db)
    assert await watch(day(0) + 5 * HOUR, unread=1) == []
    await hear(db, schedule, 0, "done", HOUR)
    await hear(db, schedule, 0, "reversed", 2 * HOUR, 4)
    assert await watch(day(0) + 5 * HOUR) == []


async def test_a_run_that_was_late_while_no_scheduler_ran_is_told_of(db, watch):
    schedule = await fired(db)
    await hear(db, schedule, 0, "done", HOUR + SECOND)
    await watch(day(0) + 5 * HOUR)
    assert await watch(day(0) + 5 * HOUR) == ["overdue", "recovered"]


async def test_failures_before_a_recovery_raise_no_second_alarm(db, watch):
    schedule = await fired(db, 3, "P2D")
    assert await watch(day(2)) == ["overdue"]
    await hear(db, schedule, 2, "done")
    await watch(day(2) + HOUR)
    assert await watch(day(3) + HOUR) == ["overdue", "recovered"]


async def test_a_skip_that_was_asked_for_is_not_expected(db, watch):
    skipping, paused = [await make(db, DAILY, expect_done_within="PT1H") for _ in range(2)]
    await override(db, skipping, day(-1), day(0), skip=True)
    await pause(db, paused, day(-1), until=day(0) + HOUR)
    assert await watch(day(0) + 2 * HOUR) == []
    await drain(db, day(0) + 2 * HOUR)
    assert await watch(day(0) + 3 * HOUR) == []


async def test_a_suspended_partners_cycles_are_not_expected(db, watch):
    await make(db, DAILY, expect_done_within="PT1H")
    await db.call("execute", "INSERT INTO suspensions (partner_id, since) VALUES ($1, $2)", PARTNER, day(-1))
    assert await watch(day(0) + 2 * HOUR) == []
    await drain(db, day(0) + 2 * HOUR)
    assert await watch(day(0) + 3 * HOUR) == []


@pytest.mark.parametrize("cause", ["missed in a downtime", "no tick comes", "its job was deleted"])
async def test_a_cycle_that_never_had_a_run_is_overdue(db, watch, cause):
    schedule = await make(db, DAILY, expect_done_within="PT1H", on_missed="skip")
    await up_since(db, day(-1))
    if cause == "missed in a downtime":
        await drain(db, day(0) + HOUR / 2)
    elif cause == "its job was deleted":
        await job_uses._pause(db, job_id=JOB.id, error=cause, limit=1)
    assert await watch(day(0) + HOUR - SECOND) == []
    assert await watch(day(0) + HOUR) == await watch(day(0) + 2 * HOUR) == ["overdue"]
    assert (await read(db, schedule)).last_run is None


async def test_an_edit_moves_the_deadlines_and_null_ends_the_watch(db, watch):
    schedule = await fired(db)
    await edit(db, schedule, day(0), expect_done_within="PT2H")
    assert await watch(day(0) + HOUR) == []
    assert await watch(day(0) + 2 * HOUR) == ["overdue"]
    await drain(db, day(1))
    assert (await edit(db, schedule, day(1), expect_done_within=None)).overdue_since is None
    await hear(db, schedule, 0, "done", DAY)
    assert await watch(day(1) + 5 * HOUR) == ["overdue"]


async def test_overdue_schedules_are_counted_until_they_are_deleted(db, watch):
    schedule, _ = await fired(db), await fired(db)
    await watch(day(0) + HOUR)
    assert (await gauges.count(db, by_job=False), gauges.OF_JOB.collect()[0].samples) == (2, [])
    async with db.transaction() as tx:
        await store.delete(tx, PARTNER, schedule.id)
    assert await gauges.count(db, by_job=True) == 1
    assert [(one.labels["job_name"], one.value) for one in gauges.OF_JOB.collect()[0].samples] == [("checkout", 1)]
