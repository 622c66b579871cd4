"""Standing orders that are declined, judged by the calls that the shop gets."""

import asyncio
import threading

import asyncpg

from tests.support.shop import answer, charge
from tests.support.waiting import wait_for

HOLD_THE_RELAY = "SELECT pg_advisory_lock(hashtext('duely.relay.scheduler'))"
ONCE = {"job": "checkout", "recurrence": {"at": "2020-01-01"}}


def first_run(shop):
    return f"/v1/runs/{wait_for(lambda: shop.calls)[0].json['run_id']}"


def test_a_schedule_that_is_done_still_gets_its_later_try(api, shop):
    shop.script = [answer(402), charge]
    shop.job(api, declines={"retry_after": ["PT0.1S"]})
    api.create("/v1/schedules", **ONCE)
    assert api.until(first_run(shop), "done")["try"] == 2
    assert len(shop.ledger) == 1


def test_deleting_a_schedule_between_tries_cancels_the_run_at_once(api, shop):
    shop.script = [answer(402), charge]
    shop.job(api, declines={"retry_after": ["P3D"]})
    schedule = api.create("/v1/schedules", **ONCE)
    api.until(first_run(shop), "retrying")
    api.call("DELETE", f"/v1/schedules/{schedule['id']}")
    api.until(first_run(shop), "cancelled")
    assert (len(shop.calls), shop.ledger) == (1, [])


async def test_a_deleted_schedule_is_not_charged_again_while_its_cancel_message_is_held_up(duely, api, shop):
    deleted = threading.Event()

    def decline_once_deleted(shop, call):
        deleted.wait(60)
        call.reply(402)

    shop.script = [decline_once_deleted, charge]
    shop.job(api, declines={"retry_after": ["PT0.1S"]})
    schedule = api.create("/v1/schedules", **ONCE)
    run = await asyncio.to_thread(first_run, shop)
    connection = await asyncpg.connect(duely.database_url)
    try:
        await connection.execute(HOLD_THE_RELAY)
        api.call("DELETE", f"/v1/schedules/{schedule['id']}")
        deleted.set()
        ended = await asyncio.to_thread(api.until, run, "cancelled", "done")
        assert await connection.fetchval("SELECT count(*) FROM scheduler.outbox WHERE topic = 'activations'")
    finally:
        await connection.close()
    assert (ended["state"], len(shop.calls), shop.ledger) == ("cancelled", 1, [])


def test_three_declined_cycles_pause_the_schedule_and_its_owner_is_told(api, shop, receiver):
    shop.script = [answer(402)]
    shop.job(api, declines={"retry_after": ["PT0.1S"]})
    api.create("/v1/subscriptions", events=["schedule.paused"], webhook={"url": receiver.url("/events")})
    made = api.create("/v1/schedules", job="checkout", recurrence={"every": "PT1S"}, pause_after_failures=3)
    paused = api.until(f"/v1/schedules/{made['id']}", "paused")
    (told,) = wait_for(lambda: receiver.calls_to("/events"))
    assert told.json["data"]["error"] == paused["error"]
    assert paused["error"].endswith("cycles in a row failed or were reversed")
    failed = api.items("/v1/runs", state="failed")
    assert len(failed) >= 3
    assert {run["try"] for run in failed} == {2}
