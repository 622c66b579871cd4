"""The dispatch pass on a database of its own, judged by what it leaves in the outbox."""

import asyncio
import itertools
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from uuid import uuid4

import msgspec
import pytest

from duely_contracts.activations import CancelSchedule
from duely_contracts.topics import ACTIVATIONS, EVENTS
from duely_scheduler.cycles import generator
from duely_scheduler.cycles.store import PASS_BYTES, PASS_STEPS
from duely_scheduler.dispatch.passes import dispatch
from duely_scheduler.dispatch.ticker import dispatch_or_wait
from duely_scheduler.schedules import store as schedules
from tests.scheduler.stage import DAILY, JOB, NINE, PARTNER, copy, make, read, sent
from tests.support.postgres import rows_read


async def test_a_due_time_fires_once_and_not_a_microsecond_early(db):
    schedule = await make(db, DAILY, payload=msgspec.Raw(b'{"price": 19.990}'), external_id="order-17")
    assert (await dispatch(db, NINE - timedelta(microseconds=1))).dispatched == 0
    assert [(await dispatch(db, NINE)).dispatched for _ in range(2)] == [1, 0]

    [run], [event] = await sent(db, ACTIVATIONS), await sent(db, EVENTS)
    assert (run.schedule_id, run.job_id, run.external_id) == (schedule.id, JOB.id, "order-17")
    assert (run.nominal_at, run.due_at, bytes(run.payload)) == (NINE, NINE, b'{"price": 19.990}')
    assert (event.type, event.subject, event.data.sequence) == ("run.scheduled", run.run_id, 1)
    after = await read(db, schedule)
    assert (after.last_at, after.next_at) == (NINE, NINE + timedelta(days=1))


async def test_schedules_that_share_a_rule_and_a_time_keep_their_own_start_and_zone(db):
    thirty_first = await make(db, {"every": "P1M"})
    twenty_eighth = await make(db, {"every": "P1M"}, "2090-01-28T09:00")
    london = await make(db, {"cron": "0 9 28 * *"}, "2090-01-28", timezone="Europe/London")
    utc = await make(db, {"cron": "0 9 28 * *"}, "2090-01-28")
    for _ in range(2):
        await dispatch(db, datetime(2090, 3, 1, tzinfo=UTC))
    following = [(await read(db, one)).next_at for one in (thirty_first, twenty_eighth, london, utc)]
    assert [f"{at:%m-%d %H}" for at in following] == ["03-31 09", "03-28 09", "03-28 08", "03-28 09"]


async def test_a_start_in_the_second_pass_of_a_repeated_hour_is_kept(db):
    schedule = await make(db, {"every": "PT2H"}, "2090-10-29T01:30:00Z", timezone="Europe/London")
    assert schedule.start_at == "2090-10-29T01:30:00+00:00"
    await dispatch(db, schedule.next_at)
    assert (await read(db, schedule)).next_at == datetime(2090, 10, 29, 3, 30, tzinfo=UTC)


async def test_a_one_off_is_done_and_its_deletion_cancels_what_waits(db):
    schedule = await make(db, {"at": "2090-01-31T09:00"})
    await dispatch(db, NINE)
    after = await read(db, schedule)
    assert (after.state, after.last_at, after.next_at) == ("done", NINE, None)
    async with db.transaction() as tx:
        await schedules.delete(tx, PARTNER, schedule.id)
    own = [(event.type, event.data.sequence) for event in await sent(db, EVENTS) if event.subject == schedule.id]
    assert own == [("schedule.deleted", 1)]
    assert (await sent(db, ACTIVATIONS))[1:] == [CancelSchedule(PARTNER, schedule.id)]


async def test_an_occurrence_that_is_recorded_is_not_sent_again(db):
    schedule = await make(db, DAILY)
    plan = await db.call("fetchval", "SELECT plan FROM schedules")
    await dispatch(db, NINE)
    await db.call("execute", "UPDATE schedules SET wake_at = $1, plan = $2", NINE, plan)
    assert await dispatch(db, NINE) == (1, 0)
    assert len(await sent(db, ACTIVATIONS)) == len(await sent(db, EVENTS)) == 1
    assert (await read(db, schedule)).next_at == NINE + timedelta(days=1)


async def test_a_burst_is_shared_by_bounded_passes_that_compute_its_rule_once(db):
    for minute in range(10):
        await make(db, DAILY, f"2090-01-31T08:0{minute}")
    await copy(db, 200)
    generator._known.cache_clear()
    passes = []
    while not passes or any(one.advanced for one in passes[-3:]):
        passes += await asyncio.gather(*(dispatch(db, NINE) for _ in range(3)))
    assert max(one.dispatched for one in passes) <= PASS_STEPS
    # Once for each start, and once for all that follows the first order.
    assert generator._known.cache_info().misses == 11
    runs = await sent(db, ACTIVATIONS)
    assert len(runs) == len({run.run_id for run in runs}) == 2 * PASS_STEPS + 10


async def test_what_small_partners_leave_of_a_pass_goes_to_a_burst(db):
    await make(db, DAILY)
    await copy(db, 2 * PASS_STEPS)
    small = {(await make(db, DAILY, partner=uuid4())).id for _ in range(20)}
    assert (await dispatch(db, NINE)).dispatched == PASS_STEPS
    fired = [run.schedule_id for run in await sent(db, ACTIVATIONS)]
    assert len(set(fired)) == PASS_STEPS
    assert small <= set(fired)


async def test_a_pass_is_bounded_in_bytes(db):
    size = 256 * 1024
    await make(db, DAILY, payload=msgspec.Raw(b'"' + b"x" * (size - 2) + b'"'))
    await copy(db, PASS_BYTES // size + 2)
    assert [(await dispatch(db, NINE)).dispatched for _ in range(3)] == [PASS_BYTES // size, 3, 0]


async def test_a_pass_that_is_out_of_time_keeps_what_it_did_and_leaves_the_rest_due(db, monkeypatch):
    monkeypatch.setattr("duely_scheduler.dispatch.passes._PASS_SECONDS", -1)
    await make(db, DAILY)
    await copy(db, 1)
    assert [(await dispatch(db, NINE)).dispatched for _ in range(3)] == [1, 1, 0]


async def test_a_pass_that_stops_early_has_served_a_partner_who_came_due_later(db, monkeypatch):
    """Few schedules, but each is slow or large."""
    await make(db, DAILY, payload=msgspec.Raw(b'"' + b"x" * (256 * 1024 - 2) + b'"'))
    await copy(db, 40)
    neighbour = await make(db, {"cron": "1 0 9 * * *"}, partner=uuid4())
    await dispatch(db, NINE + timedelta(seconds=1))
    assert neighbour.id in {run.schedule_id for run in await sent(db, ACTIVATIONS)}

    await db.call("execute", "UPDATE schedules SET payload = 'null'")
    neighbour = await make(db, {"cron": "2 0 9 * * *"}, partner=uuid4())
    clock = SimpleNamespace(monotonic=itertools.count(step=0.2).__next__)
    monkeypatch.setattr("duely_scheduler.dispatch.passes.time", clock)
    monkeypatch.setattr("duely_scheduler.dispatch.passes._PASS_SECONDS", 0.3)
    assert (await dispatch(db, NINE + timedelta(seconds=2))).dispatched == 2
    assert neighbour.id in {run.schedule_id for run in await sent(db, ACTIVATIONS)}


async def test_dispatch_pauses_between_passes_while_the_outbox_is_behind(db):
    await make(db, {"every": 1}, "2020-01-01")
    for behind, pause in (("-1 hour", 0), ("1 hour", 0.2)):
        await db.call("execute", "UPDATE schedules SET wake_at = now()")
        await db.call("execute", "INSERT INTO outbox (topic, messages) VALUES ('events', '')")
        await db.call("execute", f"UPDATE outbox SET created_at = now() - interval '{behind}'")
        assert await dispatch_or_wait(db) == pause


async def test_among_a_million_a_pass_reads_only_the_due(db):
    # Otherwise the moment of its visit would decide the plans.
    await db.call("execute", "ALTER TABLE schedules SET (autovacuum_enabled = false)")
    await make(db, DAILY, "2091-01-01")
    await copy(db, 1_000_000)
    await make(db, DAILY, "2090-01-30T09:00", max_runs=1)
    before = await rows_read(db, "schedules")
    assert (await dispatch(db, NINE - timedelta(days=1))).dispatched == 1
    assert await rows_read(db, "schedules") - before < 20


@pytest.mark.parametrize("statistics", ["from before the burst", "fresh"])
async def test_a_burst_does_not_bury_another_partner(db, statistics):
    await db.call("execute", "ALTER TABLE schedules SET (autovacuum_enabled = false)")
    await make(db, DAILY, "2091-01-01")
    await copy(db, 100_000)
    await db.call("execute", "ANALYZE schedules")
    burst = await make(db, DAILY, partner=uuid4())
    await copy(db, 20 * PASS_STEPS, burst.id)
    singles = {(await make(db, {"cron": "1 0 9 * * *"}, partner=one)).id for one in (PARTNER, uuid4())}
    if statistics == "fresh":
        await db.call("execute", "ANALYZE schedules")
    before = await rows_read(db, "schedules")
    await dispatch(db, NINE + timedelta(seconds=1))
    assert singles <= {run.schedule_id for run in await sent(db, ACTIVATIONS)}
    assert await rows_read(db, "schedules") - before < 4 * PASS_STEPS
