"""One run for each cycle, and what a call is told of its cycle."""

import asyncio
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import msgspec
import pytest

from duely_contracts.activations import Activation
from duely_platform.db.sql import load_sql
from duely_runner import app
from duely_runner.queue.intake import take_activations
from duely_runner.runs.internal_routes import sql as asking
from tests.runner.test_claims import NEW_JOB
from tests.support.messages import send_activation
from tests.support.runs import handler_job, hurried, put_in_place
from tests.support.schema import migrated
from tests.support.waiting import wait_for

PARTNER, SCHEDULE, NOW = uuid4(), uuid4(), datetime.now(UTC)
NEW_YEAR = {"timezone": "Europe/Berlin", "local_date": "2026-01-01", "previous_nominal_at": "2025-11-30T23:30:00Z"}


@pytest.fixture
async def db(database_url):
    async with migrated(database_url, "runner") as db:
        yield db


@pytest.fixture
async def order(db):
    return orders_of(await db.call("fetchval", NEW_JOB, PARTNER))


def orders_of(job):
    return lambda cycle, schedule=SCHEDULE, overlap="allow": Activation(
        uuid4(), PARTNER, job, schedule, None, NOW, NOW, msgspec.Raw(b"null"), overlap, cycle
    )


async def take(db, *activations):
    async with db.transaction() as tx:
        assert not await take_activations(tx, activations)


async def stored(db):
    return set(await db.call("fetchval", "SELECT ARRAY(SELECT id FROM runs)"))


@pytest.mark.parametrize("overlap", ["allow", "skip", "queue"])
async def test_a_cycle_that_comes_again_under_another_id_is_ignored_and_logged(db, order, caplog, overlap):
    first, same_poll, later = (order("monday", overlap=overlap) for _ in range(3))
    others = [order("tuesday"), order("monday", uuid4()), order(None), order(None)]
    await take(db, first, same_poll, first, *others[:3])
    await take(db, later, first, others[3], others[0])
    assert await stored(db) == {one.run_id for one in [first, *others]}
    assert [record.args for record in caplog.records if "is ignored" in record.msg] == [
        (one.run_id, "monday", SCHEDULE, first.run_id) for one in (same_poll, later)
    ]


async def test_two_replicas_keep_one_run_of_a_cycle(db, order):
    first, second = order("monday"), order("monday")
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    async with asyncio.timeout(60), db.transaction() as tx:
        await take_activations(tx, [first])
        other = asyncio.create_task(take(db, second))
        while not await db.call("fetchval", waiting):
            assert not other.done()
    await other
    assert await stored(db) == {first.run_id}


async def test_nobody_waits_for_a_run_that_was_ignored(db, order):
    repeats = [order("monday"), order("monday")]
    for one in (order("monday"), *repeats):
        await take(db, one)
    await db.call("execute", put_in_place("UPDATE live_runs SET state = 'done', ready_at = NULL"))
    for last, expected in (repeats[0].run_id, []), (repeats[1].run_id, []), (uuid4(), [SCHEDULE]):
        assert await asking.unfinished(db, schedule_ids=[SCHEDULE], run_ids=[last]) == expected


async def test_a_cycle_is_kept_for_as_long_as_its_run(db, order):
    await take(db, order("monday"), order("tuesday"))
    await take(db, order("monday"))
    ending = "UPDATE live_runs SET state = 'done', finished_at = due_at WHERE cycle = 'monday'"
    await db.call("execute", put_in_place(ending))
    await load_sql(app.__file__, "runs/retention").remove_ended_runs(db, before=NOW + timedelta(days=1), limit=10)
    assert await db.call("fetchval", "SELECT ARRAY(SELECT cycle FROM ended_runs)") == ["tuesday"]
    assert await db.call("fetchval", "SELECT count(*) FROM ignored_runs") == 0


def run_of(duely, api, job, **fields):
    path = f"/v1/runs/{send_activation(duely, api.id, job['id'], **fields)}"
    wait_for(lambda: api.get(path).is_success)
    return hurried(duely, api, path)


def test_a_call_and_its_check_have_the_local_date(duely, api, receiver):
    http = {
        "url": receiver.url("/run", lambda call: call.reply(500)),
        "reconcile_url": receiver.url("/check", lambda call: call.reply(200, {"outcome": "applied"})),
    }
    job = api.create("/v1/jobs", name="pay", http=http, retry={"initial_delay": 0})
    run = run_of(duely, api, job, cycle="2026-01-01", nominal_at="2025-12-31T23:30:00Z", **NEW_YEAR)
    assert [{name: call.json[name] for name in NEW_YEAR} for call in receiver.calls] == [NEW_YEAR] * 2
    assert run["local_date"] == api.items("/v1/runs")[0]["local_date"] == "2026-01-01"


def test_a_handler_has_the_local_date(duely):
    api = duely.partner(handlers=["cycle"])
    job = handler_job(api, "cycle")
    assert run_of(duely, api, job, **NEW_YEAR)["result"] == NEW_YEAR
    assert run_of(duely, api, job)["result"] == dict.fromkeys(NEW_YEAR)


def test_an_external_id_is_found_without_its_outer_spaces_or_exactly(duely, api):
    job = handler_job(api, "noop")
    for external_id in ("order-1", " order-2 "):
        run_of(duely, api, job, external_id=external_id)
    for given, found in (" order-1\t\u00a0", ["order-1"]), (" order-2 ", [" order-2 "]), (" ", []):
        assert [run["external_id"] for run in api.items("/v1/runs", external_id=given)] == found
        assert api.read("/v1/runs/stats", external_id=given)["counts"]["done"] == len(found)
