"""`pause_after_failures`, with the runner's events handed to the scheduler's inbox."""

import asyncio
import time
from datetime import UTC, datetime
from itertools import permutations

import msgspec
import pytest

from duely_bus.transport import Message
from duely_contracts.outcomes import Outcomes, RunNews
from duely_contracts.topics import EVENTS
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import Problem
from duely_scheduler import app
from duely_scheduler.cycles import backfill
from duely_scheduler.outcomes import streaks
from duely_scheduler.outcomes.intake import INBOX
from tests.scheduler.stage import (
    DAILY,
    DAY,
    FAR_OFF,
    HOUR,
    NINE,
    PARTNER,
    changing,
    day,
    drain,
    edit,
    fill,
    make,
    pause,
    ran,
    read,
    resume,
    sent,
)
from tests.support.waiting import eventually

THREE = "pause_after_failures: 3 cycles in a row failed or were reversed"


def news(schedule, cycle, state, sequence=3, written_at=None):
    nominal = day(cycle) if isinstance(cycle, int) else cycle
    told = Outcomes(PARTNER, NINE, [RunNews(schedule.id, nominal, sequence, state, nominal)])
    return Message(b"", msgspec.json.encode(told), written_at)


async def hear(db, *messages):
    """Each in a poll of its own."""
    for message in messages:
        await INBOX.deliver(db, DAY, [message])


async def fired(db, cycles, limit=3, **fields):
    schedule = await make(db, DAILY, pause_after_failures=limit, **fields)
    await drain(db, day(cycles - 1))
    return schedule


def failed(schedule, *cycles):
    return [news(schedule, cycle, "failed") for cycle in cycles]


async def state(db, schedule):
    return (await read(db, schedule)).state


async def pauses(db):
    return [event.data.error for event in await sent(db, EVENTS) if event.type == "schedule.paused"]


async def kept(db):
    return await db.call("fetchval", "SELECT count(*) FROM outcomes")


async def test_three_failures_pause_it_once_and_say_why(db):
    schedule = await fired(db, 4)
    await hear(db, *failed(schedule, 0, 1, 1, 0))
    assert await state(db, schedule) == "active"
    await hear(db, *failed(schedule, 2, 3, 2))
    await drain(db, day(9))
    shown = await read(db, schedule)
    assert (shown.state, shown.error, shown.next_at) == ("paused", THREE, None)
    assert (await pauses(db), len(await ran(db))) == ([THREE], 4)


async def test_the_order_of_the_cycles_decides_and_not_that_of_the_events(db):
    expected = {
        "failed done failed failed": "active",
        "failed waiting failed failed": "active",
        "failed needs_review failed failed": "active",
        "failed cancelled skipped failed": "active",
        "failed cancelled reversed failed": "paused",
        "failed failed skipped failed": "paused",
        "failed failed failed done": "paused",
    }
    orders = list(permutations(range(4)))[::5]
    cases = [(await make(db, DAILY, pause_after_failures=3), ends, order) for ends in expected for order in orders]
    await drain(db, day(3))
    for turn in range(4):
        await INBOX.deliver(db, DAY, [news(one, order[turn], ends.split()[order[turn]]) for one, ends, order in cases])
    assert {(ends, await state(db, one)) for one, ends, _ in cases} == set(expected.items())


async def test_a_late_reversal_joins_the_failures_on_both_sides(db):
    schedule = await fired(db, 3)
    await hear(db, news(schedule, 1, "done"), *failed(schedule, 0, 2))
    assert await state(db, schedule) == "active"
    await hear(db, news(schedule, 1, "reversed", 4))
    assert await pauses(db) == [THREE]


@pytest.mark.parametrize("later", ["scheduled", "retrying", "needs_review", "done"])
async def test_a_failure_that_was_taken_back_does_not_count_when_it_is_heard_again(db, later):
    schedule = await fired(db, 3)
    await hear(db, *failed(schedule, 0), news(schedule, 0, later, 4), *failed(schedule, 0, 1, 2))
    await INBOX.deliver(db, DAY, [news(schedule, 0, later, 6), news(schedule, 0, "failed", 5)])
    assert await state(db, schedule) == "active"
    await hear(db, news(schedule, 0, "failed", 7))
    assert await state(db, schedule) == "paused"


async def test_a_resume_starts_a_fresh_count_which_no_replay_or_earlier_cycle_adds_to(db):
    schedule = await fired(db, 4)
    await hear(db, *failed(schedule, 0, 1, 2))
    await resume(db, schedule, day(3) + HOUR)
    await drain(db, day(6))
    await hear(db, *failed(schedule, 0, 1, 2, 3, 4, 5))
    shown = await read(db, schedule)
    assert (shown.state, shown.error) == ("active", None)
    await hear(db, *failed(schedule, 6))
    assert await pauses(db) == [THREE, THREE]


@pytest.mark.parametrize(("by_hand", "then"), [(True, "active"), (False, "paused")])
async def test_a_holiday_keeps_the_count_unless_someone_resumes_it(db, by_hand, then):
    schedule = await fired(db, 2)
    await hear(db, *failed(schedule, 0, 1))
    await pause(db, schedule, day(1) + HOUR, until=day(4))
    if by_hand:
        await resume(db, schedule, day(4) - HOUR)
    await drain(db, day(4))
    await hear(db, *failed(schedule, 4))
    assert await state(db, schedule) == then


async def test_neither_the_end_of_a_holiday_nor_an_edit_undoes_the_pause(db):
    schedule = await fired(db, 3)
    await pause(db, schedule, day(2) + HOUR, since=day(6), until=day(7))
    await pause(db, schedule, day(2) + HOUR, until=day(4))
    await hear(db, *failed(schedule, 0, 1, 2))
    await edit(db, schedule, day(3), recurrence={"cron": "0 10 * * *"}, paused_until=None)
    await drain(db, day(9))
    assert ((await read(db, schedule)).error, len(await ran(db))) == (THREE, 3)


async def test_a_holiday_cannot_give_the_pause_an_end(db):
    schedule = await fired(db, 3)
    await hear(db, *failed(schedule, 0, 1, 2))
    with pytest.raises(Problem, match="resume it first"):
        await pause(db, schedule, day(3), until=day(5))
    with pytest.raises(Problem, match="resume it first"):
        await edit(db, schedule, day(3), paused_until=day(5).isoformat())
    await pause(db, schedule, day(3))
    await drain(db, day(9))
    assert ((await read(db, schedule)).error, len(await ran(db))) == (THREE, 3)


async def test_a_trigger_neither_counts_nor_breaks_a_streak(db):
    schedule = await fired(db, 1, limit=2)
    extra = []
    for hours in (1, 2):
        async with changing(db, schedule, NINE + hours * HOUR) as (_, locked):
            extra.append(backfill.trigger(locked).nominal_at)
    await drain(db, day(1))
    await hear(db, *failed(schedule, 0, extra[0]), news(schedule, extra[1], "done"))
    assert await state(db, schedule) == "active"
    await hear(db, *failed(schedule, 1))
    assert await state(db, schedule) == "paused"


async def test_a_backfilled_cycle_counts_in_its_own_place(db):
    schedule = await fired(db, 1)
    await pause(db, schedule, NINE + HOUR, until=day(2))
    await drain(db, day(3))
    await fill(db, schedule, day(3) + HOUR, day(1), day(1))
    await hear(db, news(schedule, 3, "done"), *failed(schedule, 0, 2, 1))
    assert (await read(db, schedule)).error == THREE


async def test_a_schedule_that_is_done_stays_done(db):
    schedule = await fired(db, 3, max_runs=3)
    await hear(db, *failed(schedule, 0, 1, 2))
    assert (await state(db, schedule), await pauses(db)) == ("done", [])


async def test_the_count_begins_when_the_field_is_set_and_outlasts_a_new_number(db):
    schedule = await fired(db, 2)
    await hear(db, *failed(schedule, 0, 1))
    await edit(db, schedule, day(1) + HOUR, pause_after_failures=None)
    await drain(db, day(2))
    await edit(db, schedule, day(2) + HOUR, pause_after_failures=5)
    await drain(db, day(4))
    await hear(db, *failed(schedule, 2, 3))
    await edit(db, schedule, day(4) + HOUR, pause_after_failures=2)
    await hear(db, *failed(schedule, 4))
    assert await pauses(db) == [THREE.replace("3", "2")]


async def test_a_streak_outlives_the_history_and_only_what_is_over_is_removed(db):
    schedule = await fired(db, 7)
    ends = ["failed", "waiting", "done", "failed", "skipped", "failed"]
    await hear(db, *(news(schedule, cycle, end) for cycle, end in enumerate(ends)))
    assert await streaks.sql.remove_old(db, before=datetime.now(UTC) - HOUR, limit=100) == 0
    assert await load_sql(app.__file__, "cycles/retention").remove_history(db, before=day(99), limit=100) == 7
    assert await streaks.sql.remove_old(db, before=day(99), limit=100) == 4
    await hear(db, *failed(schedule, 6))
    assert await pauses(db) == [THREE]


async def test_a_frequent_schedule_keeps_only_its_latest_successes(db, monkeypatch):
    monkeypatch.setattr(streaks, "MOST_SUCCESSES", 2)
    monkeypatch.setattr(streaks, "_RUNS_BETWEEN_TRIMS", 10)
    schedule = await fired(db, 9)
    await INBOX.deliver(db, DAY, [news(schedule, cycle, "done") for cycle in range(9)])
    await drain(db, day(9))
    assert await kept(db) == 3


async def test_events_from_before_the_retention_period_make_no_dead_letters(db):
    schedule = await fired(db, 3, limit=None)
    await edit(db, schedule, day(2) + HOUR, pause_after_failures=1)
    await hear(db, *(news(schedule, cycle, "failed", written_at=time.time() - 9e6) for cycle in range(3)))
    assert await db.call("fetchval", "SELECT count(*) FROM dead_letters") == 0
    assert (await state(db, schedule), await kept(db)) == ("active", 0)


async def test_two_replicas_that_each_hear_half_of_a_streak_pause_it(db):
    schedule = await fired(db, 2, limit=2)
    first, second = failed(schedule, 0, 1)
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    async with db.transaction() as tx:
        await INBOX.apply(tx, [INBOX.decode(first.value)])
        other = asyncio.create_task(hear(db, second))

        async def has_got_as_far_as_it_can():
            return other.done() or await db.call("fetchval", waiting)

        await eventually(has_got_as_far_as_it_can)
    await other
    assert await state(db, schedule) == "paused"


def test_the_field_is_taken_and_shown_wherever_a_schedule_is_written(api, job):
    new = {"job": "checkout", "external_id": "plan", **FAR_OFF}
    made = api.create("/v1/schedules", **new, pause_after_failures=1000)
    path = f"/v1/schedules/{made['id']}"
    assert made["pause_after_failures"] == api.read(path)["pause_after_failures"] == 1000
    items = [new | {"pause_after_failures": 2}, new | {"external_id": "b", "pause_after_failures": 1}]
    api.create("/v1/schedules/bulk", schedules=[*items, new | {"external_id": "c"}], on_conflict="update")
    api.call("POST", f"{path}/preview", {"pause_after_failures": 7})
    shown = {one["external_id"]: one["pause_after_failures"] for one in api.items("/v1/schedules")}
    assert shown == {"plan": 2, "b": 1, "c": None}
    for bad in (0, 1001, True, 1.5):
        assert "pause_after_failures" in api.call("PATCH", path, {"pause_after_failures": bad}, expect=422)["detail"]
    api.call("PATCH", path, {"pause_after_failures": None})
    assert api.read(path)["pause_after_failures"] is None
