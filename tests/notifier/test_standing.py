"""A suspension, a withdrawn grant and a closure, one step at a time."""

import asyncio
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from duely_contracts.standing import Standing
from duely_notifier.deliveries import queue as deliveries
from duely_notifier.subscriptions import standing, store
from duely_notifier.subscriptions.webhook_columns import WebhookColumns
from duely_platform.db.sql import load_sql
from duely_platform.http.problems import Problem
from tests.notifier.events import PARTNER, event
from tests.notifier.test_deliveries import RETRY_NOW, arrive, db, fill, queue, stored, subscribe
from tests.support.waiting import eventually

__all__ = ["db", "queue"]

retention = load_sql(deliveries.__file__, "retention")


async def tell(db, version, suspended=False, handlers=(), **more):
    await standing.set_standing(db, PARTNER, Standing(version=version, suspended=suspended, handlers=handlers, **more))


async def subscribe_to(db, email_to=None, listener=None):
    unset = dict.fromkeys(("name", "owner", "job_id", "job", "schedule_id")) | WebhookColumns()._asdict()
    await store.insert(
        db, partner_id=PARTNER, events=["*"], secret=b"", enabled=True, email_to=email_to, listener=listener, **unset
    )


async def logged(db):
    return [tuple(row) for row in await db.call("fetch", "SELECT state, attempt FROM delivery_log ORDER BY created_at")]


async def test_a_suspended_partners_deliveries_wait_spend_nothing_and_go_on_afterwards(db, queue):
    await subscribe(db)
    await arrive(db, event())
    [in_flight] = await fill(queue)
    await arrive(db, event())
    await tell(db, 2, suspended=True)
    await tell(db, 1)
    await queue.finish([(in_flight, RETRY_NOW)])
    await arrive(db, event())
    assert await logged(db) == [("held", 1), ("held", 0), ("held", 0)]
    theirs = await subscribe(db, partner_id=(neighbour := uuid4()))
    await arrive(db, event(partner_id=neighbour))
    assert [claim.subscription_id for claim in await fill(queue)] == [theirs]
    await tell(db, 3)
    assert sorted(claim.attempt for claim in await fill(queue)) == [1, 1, 2]


async def test_a_suspension_is_answered_only_after_the_claim_that_is_under_way(db, queue):
    await subscribe(db)
    await arrive(db, event())
    blocked = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    async with db.transaction() as claim:
        await claim.call("execute", "UPDATE subscriptions SET next_claim_at = now()")
        telling = asyncio.create_task(tell(db, 1, suspended=True))
        await eventually(lambda: db.call("fetchval", blocked))
    await telling
    assert await fill(queue) == []


@pytest.mark.parametrize(
    ("grants", "expected"),
    [
        ({}, []),
        ({"handlers": ["other"], "email_recipients": ["@hop.example", "@example"]}, []),
        ({"handlers": ["ledger"]}, ["ledger"]),
        ({"handlers": ["*"]}, ["ledger"]),
        ({"email_recipients": ["@SHOP.example"]}, [["Ops@Shop.example"]]),
        ({"email_recipients": ["ops@shop.example", "@bank.example"]}, [["Ops@Shop.example", "a@bank.example"]]),
    ],
)
async def test_only_what_is_still_granted_is_sent_to(db, queue, grants, expected):
    await subscribe_to(db, listener="ledger")
    await subscribe_to(db, email_to=["Ops@Shop.example", "a@bank.example"])
    await arrive(db, event())
    await tell(db, 1, **grants)
    assert [claim.listener or claim.email_to for claim in await fill(queue)] == expected
    await tell(db, 2, handlers=["*"], email_recipients=["@shop.example"])
    assert len(await fill(queue)) == 2 - len(expected)


async def test_a_closed_partner_is_sent_nothing_and_its_rows_go_with_retention(db, queue):
    ours = await subscribe(db)
    await arrive(db, event())
    await tell(db, 1, suspended=True, closed_at=datetime.now(UTC))
    await arrive(db, event())
    assert (await fill(queue), await stored(db), await logged(db)) == ([], {ours: 1}, [("cancelled", 0)])
    with pytest.raises(Problem, match="closed"):
        async with db.transaction() as tx:
            await standing.lock_open(tx, PARTNER)
    await retention.remove_ended_deliveries(db, before=datetime.now(UTC) + timedelta(seconds=1), limit=10)
    for table in ("subscriptions", "deliveries", "waiting_events", "dead_letters"):
        assert await db.call("fetchval", f"SELECT count(*) FROM {table}") == 0
