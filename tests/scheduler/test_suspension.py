"""Time that a partner spends suspended counts as a pause, and a closed partner's schedules end."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest

from duely_contracts.standing import Standing, Suspension
from duely_contracts.topics import EVENTS
from duely_scheduler.dispatch.ticker import dispatch_or_wait
from duely_scheduler.partners import closing
from duely_scheduler.partners.standing import put_standing
from duely_scheduler.schedules import store
from tests.scheduler.stage import (
    DAILY,
    DAY,
    HOUR,
    PARTNER,
    SECOND,
    day,
    drain,
    fill,
    make,
    pause,
    ran,
    read,
    sent,
    skips,
    up_since,
)
from tests.support.waiting import wait_for


async def tell(db, version, *spans, closed_at=None):
    told = [Suspension(since=since, until=until) for since, until in spans]
    standing = Standing(
        version=version, suspended=not told[-1].until, handlers=[], suspensions=told, closed_at=closed_at
    )
    await put_standing(db, PARTNER, standing)


async def live_through(db, *times):
    for at in times:
        await up_since(db, at)
        await drain(db, at)


async def days_run(db):
    return [(nominal - day(0)).days for nominal, _ in await ran(db)]


async def test_its_cycles_are_skipped_not_counted_and_can_be_backfilled(db):
    schedule = await make(db, DAILY, max_runs=3)
    await live_through(db, day(0))
    await tell(db, 1, (day(0) + HOUR, None))
    await live_through(db, day(1), day(2))
    await tell(db, 2, (day(0) + HOUR, day(2) + HOUR))
    await tell(db, 1, (day(0) + HOUR, None))  # a push that was overtaken
    await live_through(db, day(3))

    assert await days_run(db) == [0, 3]
    assert await skips(db) == [(day(1), "suspended", None), (day(2), "suspended", None)]
    assert (await read(db, schedule)).next_at == day(4)
    assert await fill(db, schedule, day(3) + HOUR, day(0), day(3)) == [day(1), day(2)]


async def test_another_partners_schedules_go_on(db):
    await make(db, DAILY)
    await make(db, DAILY, partner=uuid4())
    await tell(db, 1, (day(-1), None))
    await live_through(db, day(0))
    assert (await days_run(db), await skips(db)) == ([0], [(day(0), "suspended", None)])


@pytest.mark.parametrize(
    ("on_missed", "back_on", "run", "missed"),
    [("all", 5, [0, 1, 4, 5], []), ("latest", 5, [5], [0, 1, 4]), ("latest", 3, [1], [0]), ("skip", 4, [], [0, 1, 4])],
)
async def test_a_suspension_within_a_downtime_is_neither_run_nor_missed(db, on_missed, back_on, run, missed):
    await make(db, DAILY, on_missed=on_missed)
    await up_since(db, day(-1))
    await tell(db, 2, (day(1) + HOUR, day(3) + HOUR))
    await drain(db, day(back_on) + 2 * HOUR)

    assert await days_run(db) == run
    reasons = {day(n): "missed" for n in missed} | {day(2): "suspended", day(3): "suspended"}
    assert {at: reason for at, reason, _ in await skips(db)} == reasons


async def test_a_pause_that_outlasts_the_suspension_still_holds(db):
    schedule = await make(db, DAILY)
    await pause(db, schedule, day(-1), since=day(1), until=day(3))
    await tell(db, 2, (day(0), day(1) + HOUR))
    await live_through(db, day(3))
    assert [reason for _, reason, _ in await skips(db)] == ["suspended", "paused", "paused"]
    assert await days_run(db) == [3]


async def test_a_reminder_waits_for_the_end_of_the_suspension(db):
    async def reminded():
        return [event.data.nominal_at for event in await sent(db, EVENTS) if event.type == "schedule.upcoming"]

    await make(db, DAILY, remind_before="PT10H")
    await tell(db, 1, (day(-2), None))
    await live_through(db, day(0) - 9 * HOUR, day(0), day(1) - 9 * HOUR)
    assert await reminded() == []
    await tell(db, 2, (day(-2), day(1) - 9 * HOUR + SECOND))
    await live_through(db, day(1) - 7 * HOUR)
    assert await reminded() == [day(1)]


async def test_a_scheduler_that_comes_back_leaves_the_gateway_time_to_tell_it(db):
    now = datetime.now(UTC)
    await make(
        db, {"every": "P1D"}, start_at=(now - DAY).replace(tzinfo=None, microsecond=0).isoformat(), now=now - 2 * DAY
    )
    await up_since(db, now - 2 * DAY)
    await dispatch_or_wait(db)
    await tell(db, 2, (now - DAY - HOUR, now - HOUR))
    await drain(db, now)
    assert [reason for _, reason, _ in await skips(db)] == ["suspended"]


async def test_a_closed_partners_schedules_end_and_its_rows_go_with_retention(db):
    async def rows():
        tables = ("schedules", "deleted_schedules", "search_terms", "deleted_external_ids", "occurrences")
        return [await db.call("fetchval", f"SELECT count(*) FROM {table}") for table in tables]

    gone, _ = [await make(db, DAILY, external_id=name) for name in ("a", "b")]
    await make(db, DAILY, partner=uuid4())
    await live_through(db, day(0))
    async with db.transaction() as tx:
        await store.delete(tx, PARTNER, gone.id)
    await tell(db, 1, (day(1), None), closed_at=day(1))
    await closing.end_some(db)
    await closing.sql.remove_old(db, before=day(1), limit=10)
    assert await rows() == [1, 2, 3, 1, 3]
    for remove in (store.sql.remove_deleted, closing.sql.remove_old):
        await remove(db, before=day(2), limit=10)
    assert await rows() == [1, 0, 1, 0, 1]


def test_the_operators_suspension_reaches_the_scheduler(duely, api, job):
    path = f"/v1/schedules/{api.create('/v1/schedules', job='checkout', recurrence={'every': 'PT1S'})['id']}"
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"suspended": True})
    wait_for(lambda: duely.query(f"SELECT count(*) FROM scheduler.skips WHERE partner_id = '{api.id}'"))
    duely.admin.call("PATCH", f"/v1/admin/partners/{api.id}", {"suspended": False})
    api.call("DELETE", path)
    assert {one["reason"] for one in api.items(f"{path}/occurrences")} - {None} == {"suspended"}
