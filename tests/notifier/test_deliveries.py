"""The inbox and the queue on a database of their own, driven one step at a time."""

import asyncio
from collections import Counter
from datetime import timedelta
from uuid import uuid4

import pytest

from duely_notifier.deliveries import backlog, intake
from duely_notifier.deliveries.attempt import MOST_ATTEMPTS, Outcome, failure
from duely_notifier.deliveries.queue import Deliveries, lease_startable, sql
from duely_notifier.deliveries.shares import PARTNER_SLOTS, SLOTS, SUBSCRIPTION_SLOTS
from duely_notifier.subscriptions import store as subscriptions
from duely_notifier.subscriptions.webhook_columns import WebhookColumns
from tests.notifier.events import PARTNER, event
from tests.support.schema import migrated
from tests.support.waiting import eventually

DELIVERED = Outcome("delivered", 200)
RETRY_NOW = Outcome("retrying", 500, "refused", timedelta(0))


@pytest.fixture
async def db(database_url):
    async with migrated(database_url, "notifier") as db:
        yield db


@pytest.fixture
def queue(db):
    return Deliveries(db, channels=None, lease=timedelta(minutes=1))


async def subscribe(db, events=("*",), partner_id=PARTNER, job_id=None, schedule_id=None):
    filters = {
        "events": events,
        "name": None,
        "owner": None,
        "enabled": True,
        "job": None,
        "email_to": None,
        "listener": None,
        "job_id": job_id,
        "schedule_id": schedule_id,
    }
    row = await subscriptions.insert(
        db, partner_id=partner_id, secret=b"", **WebhookColumns("http://127.0.0.1")._asdict(), **filters
    )
    return row.id


async def take_in(db, *events):
    async with db.transaction() as tx:
        assert not await intake.store(tx, events)


async def work_off(db):
    waiting = backlog.Backlog(db)
    while not await waiting.one_pass():
        pass


async def arrive(db, *events):
    await take_in(db, *events)
    await work_off(db)


async def stored(db):
    return Counter(row[0] for row in await db.call("fetch", "SELECT subscription_id FROM deliveries"))


async def fill(queue):
    """All that one worker takes while nothing ends."""
    in_flight = []
    while claims := await queue.claim(SLOTS - len(in_flight), in_flight):
        in_flight += claims
    return in_flight


async def test_an_event_is_stored_for_each_subscription_that_matches(db):
    job, schedule = uuid4(), uuid4()
    expected = {
        await subscribe(db): 4,
        await subscribe(db, ["run.*", "run.done"]): 3,
        await subscribe(db, ["run.failed", "batch.done"]): 2,
        await subscribe(db, job_id=job): 2,
        await subscribe(db, schedule_id=schedule): 1,
    }
    await subscribe(db, partner_id=uuid4())
    runs = [event(), event(job_id=job), event("run.failed", job_id=job, schedule_id=schedule)]
    await arrive(db, *runs, event("batch.done"), event(partner_id=uuid4()))
    assert await stored(db) == expected


async def rows_by_transaction(db):
    return [row[0] for row in await db.call("fetch", "SELECT count(*) FROM deliveries GROUP BY xmin::text")]


@pytest.mark.parametrize(("most_rows", "expected"), [(10, [8, 8, 8]), (3, [4] * 6)])
async def test_a_transaction_stores_few_deliveries_but_always_one_events(db, monkeypatch, most_rows, expected):
    monkeypatch.setattr(intake, "MOST_ROWS", most_rows)
    monkeypatch.setattr(backlog, "STEP_ROWS", most_rows)
    job, run = uuid4(), uuid4()
    for pattern, job_id in [("*", None), ("*", None), ("*", job), ("run.done", None)]:
        await subscribe(db, [pattern], job_id=job_id)
    await arrive(db, *(event(subject=run, sequence=sequence, job_id=job) for sequence in range(6)))
    assert await rows_by_transaction(db) == expected
    in_order = await db.call("fetchval", "SELECT array_agg(sequence ORDER BY created_at) FROM deliveries")
    assert in_order == sorted(in_order)


async def test_a_subscription_for_each_schedule_does_not_shrink_the_transactions(db, monkeypatch):
    monkeypatch.setattr(intake, "MOST_ROWS", 10)
    monkeypatch.setattr(backlog, "STEP_ROWS", 10)
    schedules = [uuid4() for _ in range(10)]
    for schedule in schedules:
        await subscribe(db, schedule_id=schedule)
    await arrive(db, *(event(schedule_id=schedule) for schedule in schedules))
    assert await rows_by_transaction(db) == [10]


async def test_a_thousand_webhooks_and_orders_leave_the_inbox_only_a_neighbours_delivery_to_store(db):
    neighbour = uuid4()
    for _ in range(1000):
        await subscribe(db)
    theirs = await subscribe(db, partner_id=neighbour)
    await take_in(db, *(event() for _ in range(1000)), event(partner_id=neighbour))
    assert await stored(db) == {theirs: 1}
    await backlog.Backlog(db).one_pass()
    assert sorted(await rows_by_transaction(db)) == [1, 1000]


async def test_partners_in_the_backlog_take_turns_and_no_event_overtakes_one_that_waits(db, monkeypatch):
    monkeypatch.setattr(intake, "MOST_ROWS", 2)
    monkeypatch.setattr(backlog, "STEP_ROWS", 1)
    other, run = uuid4(), uuid4()
    ours, theirs = await subscribe(db), await subscribe(db, partner_id=other)
    await take_in(db, *(event(subject=run, sequence=sequence) for sequence in (1, 2, 3)))
    await take_in(db, *(event(partner_id=other) for _ in range(3)), event(subject=run, sequence=4))
    assert await stored(db) == {}
    waiting = backlog.Backlog(db)
    for turns in (1, 2):
        await waiting.one_pass()
        await waiting.one_pass()
        assert await stored(db) == {ours: turns, theirs: turns}
    await asyncio.gather(work_off(db), work_off(db))
    in_order = "SELECT array_agg(sequence ORDER BY created_at) FROM deliveries WHERE subscription_id = $1"
    assert await db.call("fetchval", in_order, ours) == [1, 2, 3, 4]


async def test_an_event_in_the_backlog_that_cannot_be_stored_is_a_dead_letter_and_the_rest_go_on(db, monkeypatch):
    monkeypatch.setattr(intake, "MOST_ROWS", 2)
    ours = await subscribe(db)
    await arrive(db, event(), event(sequence=2**40), event())
    assert await stored(db) == {ours: 2}
    assert await db.call("fetchval", "SELECT array_agg(queue) FROM dead_letters") == ["events"]


async def test_a_claim_reaches_a_partner_who_waits_behind_anothers_many_subscriptions(db, queue):
    for _ in range(200):
        await subscribe(db)
    await arrive(db, event())
    neighbour = uuid4()
    theirs = await subscribe(db, partner_id=neighbour)
    await arrive(db, event(partner_id=neighbour))
    assert theirs in {claim.subscription_id for claim in await queue.claim(SLOTS, [])}


async def test_a_delivery_that_is_stored_while_a_claim_empties_its_subscription_is_still_sent(db, queue):
    ours = await subscribe(db)
    await arrive(db, event())
    blocked = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    async with db.transaction() as claim:
        await claim.call("execute", "SELECT FROM subscriptions FOR UPDATE")
        await lease_startable(claim, ids=[ours], rooms=[1], lease=timedelta(minutes=1))
        await sql.reset_next_claims(claim, ids=[ours])
        arriving = asyncio.create_task(take_in(db, late := event()))
        await eventually(lambda: db.call("fetchval", blocked))
    await arriving
    assert [attempt.event_id for attempt in await queue.claim(SLOTS, [])] == [late.id]


async def test_replaying_the_topic_has_no_effect(db, queue):
    first = await subscribe(db)
    events = [event(), event()]
    await arrive(db, *events, *events)
    await queue.finish([(claim, DELIVERED) for claim in await fill(queue)])
    await subscribe(db)
    await arrive(db, *events)
    assert await stored(db) == {first: 2}
    assert await fill(queue) == []


async def test_first_attempts_go_in_sequence_one_at_a_time_and_wait_for_no_gap_or_retry(db, queue):
    await subscribe(db)
    run = uuid4()
    events = {sequence: event(subject=run, sequence=sequence) for sequence in (7, 2, 4, 1)}
    await arrive(db, events[7], events[2], events[4])
    for sequence in (2, 1, 4, 7):
        [claim] = await fill(queue)
        assert claim.event_id == events[sequence].id
        await arrive(db, events[1])
        assert await fill(queue) == []
        await queue.finish([(claim, Outcome("retrying", 500, "refused", timedelta(hours=1)))])
    assert await fill(queue) == []


async def test_receivers_that_hang_leave_room_for_the_same_partner_and_for_others(db, queue):
    partners = [PARTNER, uuid4(), uuid4(), uuid4()]
    for partner in partners:
        for _ in range(6):
            await subscribe(db, ["run.*"], partner)
        await arrive(db, *(event(partner_id=partner) for _ in range(SUBSCRIPTION_SLOTS + 20)))
    in_flight = await fill(queue)
    assert max(Counter(claim.subscription_id for claim in in_flight).values()) == SUBSCRIPTION_SLOTS
    assert max(Counter(claim.partner_id for claim in in_flight).values()) <= PARTNER_SLOTS

    newcomer = uuid4()
    healthy = {await subscribe(db, ["batch.*"], partner) for partner in (PARTNER, newcomer)}
    await arrive(db, event("batch.done"), event("batch.done", partner_id=newcomer))
    assert {claim.subscription_id for claim in await queue.claim(SLOTS - len(in_flight), in_flight)} == healthy


async def test_one_partners_many_subscriptions_stop_at_its_share(db, queue):
    for _ in range(PARTNER_SLOTS + 20):
        await subscribe(db)
    await arrive(db, event())
    assert len(await fill(queue)) == PARTNER_SLOTS


async def test_claims_go_round_the_subscriptions(db, queue):
    everyone = {await subscribe(db) for _ in range(3)}
    await arrive(db, *(event() for _ in range(5)))
    served = [(await queue.claim(1, []))[0].subscription_id for _ in range(6)]
    assert set(served[:3]) == set(served[3:]) == everyone


async def test_a_claim_reads_few_rows_of_a_backlog(db):
    subscription = await subscribe(db)
    await arrive(db, *(event() for _ in range(20_000)))
    read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'deliveries'"
    for statistics in ("SELECT", "ANALYZE"):
        await db.call("execute", statistics)
        async with db.transaction() as tx:
            before = await tx.call("fetchval", read)
            assert len(await lease_startable(tx, ids=[subscription], rooms=[32], lease=timedelta(minutes=1))) == 32
            await sql.reset_next_claims(tx, ids=[subscription])
            assert 32 < await tx.call("fetchval", read) - before < 1000


async def test_a_lost_lease_is_retried_and_its_worker_changes_nothing(db, queue):
    await subscribe(db)
    await arrive(db, event())
    [lost] = await fill(queue)
    await db.call("execute", "UPDATE deliveries SET lease_until = now()")
    await queue.heartbeat([lost])
    assert await queue.reap() == 0
    await db.call("execute", "UPDATE deliveries SET lease_until = now()")
    assert await queue.reap() == 1
    await db.call(
        "execute", "UPDATE deliveries SET next_attempt_at = now(); UPDATE subscriptions SET next_claim_at = now()"
    )
    [second] = await fill(queue)
    await queue.finish([(lost, DELIVERED)])
    await queue.finish([(second, RETRY_NOW)])
    assert [(claim.id, claim.attempt) for claim in await fill(queue)] == [(lost.id, 3)]


def test_retries_start_within_seconds_and_end_after_about_a_day():
    *retries, last = [failure(attempt, "refused") for attempt in range(1, MOST_ATTEMPTS + 1)]
    assert retries[0].delay < timedelta(seconds=3)
    assert timedelta(hours=20) < sum((retry.delay for retry in retries), timedelta()) < timedelta(hours=28)
    assert (last.state, last.delay) == ("failed", None)
    assert failure(1, "busy", 429, timedelta(minutes=5)).delay == timedelta(minutes=5)


@pytest.mark.parametrize(
    ("failing", "quiet", "outcomes", "reason"),
    [
        (73, 4, [RETRY_NOW], "every attempt failed for 3 days"),
        (71, 4, [RETRY_NOW], None),
        (100, 30, [RETRY_NOW], None),
        (73, 4, [DELIVERED, RETRY_NOW], None),
        (0, 0, [Outcome("retrying", 410, "gone", timedelta(0), "http://127.0.0.1/its-earlier-url")], None),
    ],
)
async def test_only_days_of_unbroken_failure_disable(db, queue, failing, quiet, outcomes, reason):
    await subscribe(db)
    age = "UPDATE subscriptions SET failing_since = now() - $1::interval, last_failed_at = now() - $2::interval"
    await db.call("execute", age, timedelta(hours=failing), timedelta(hours=quiet))
    for outcome in outcomes:
        await arrive(db, event())
        await queue.finish([(claim, outcome) for claim in await fill(queue)])
    assert await db.call("fetchval", "SELECT disabled_reason FROM subscriptions") == reason
    await arrive(db, event())
    assert len(await fill(queue)) == (0 if reason else 2)
