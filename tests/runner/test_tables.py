"""A run moves between two tables as it ends, and is known as a repeat all the while."""

import asyncio
import runpy
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import asyncpg
import msgspec
import pytest

from duely_bus.inbox import Inbox
from duely_bus.transport import Message
from duely_contracts.topics import ACTIVATIONS
from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_platform.secrets.vault import Vault
from duely_runner import app
from duely_runner.policy.run import Outcome
from duely_runner.queue import intake, moves, tables
from duely_runner.queue.leases import RunQueue
from tests.runner.test_claims import NEW_JOB
from tests.runner.test_cycles import PARTNER, orders_of, take
from tests.support.schema import migrated

DAY = timedelta(days=1)
WAITING = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
retention = load_sql(app.__file__, "runs/retention")


@pytest.fixture
async def db(database_url):
    async with migrated(database_url, "runner") as db:
        yield db


@pytest.fixture
async def order(db):
    return orders_of(await db.call("fetchval", NEW_JOB, PARTNER))


@pytest.fixture
def queue(db):
    return RunQueue(db, Vault(["key"]), None, timedelta(hours=1))


async def held_up(db, work):
    task = asyncio.create_task(work)
    async with asyncio.timeout(60):
        while not await db.call("fetchval", WAITING):
            assert not task.done()
    return task


async def move(tx, id_, state):
    [run] = await tables.lock(tx, [id_])
    await moves.save(tx, [(run, run.to(state, run.now, run.now if state == "retrying" else None))], run.now)


async def states(db):
    return await db.call("fetchval", "SELECT ARRAY(SELECT state FROM runs)")


@pytest.mark.parametrize("cycle", ["monday", None])
@pytest.mark.parametrize("first", ["end", "replay"])
async def test_an_activation_that_is_replayed_while_its_run_ends_does_not_run_again(db, order, queue, cycle, first):
    await take(db, activation := order(cycle))
    [claim] = await queue.claim(10, [])
    async with db.transaction() as tx:
        if first == "end":
            await move(tx, activation.run_id, "done")
            other = await held_up(db, take(db, activation))
        else:
            await intake.take_activations(tx, [activation])
            await (other := asyncio.create_task(queue.finish([(claim, Outcome("success"))])))
    await other
    await take(db, activation)
    assert (await states(db), await queue.claim(10, [])) == (["done"], [])


@pytest.mark.parametrize("path", [["failed"], ["failed", "retrying"]])
async def test_a_lock_finds_a_run_that_changes_tables_while_it_waits(db, order, queue, path):
    await take(db, activation := order("monday"))
    await queue.claim(10, [])

    async def lock():
        async with db.transaction() as tx:
            return [run.state for run in await tables.lock(tx, [activation.run_id, uuid4()])]

    for state in path:
        async with db.transaction() as tx:
            await move(tx, activation.run_id, state)
            locking = await held_up(db, lock())
        assert await locking == [state]
    await take(db, activation)
    assert await states(db) == path[-1:]


async def test_a_run_keeps_all_that_it_had_as_it_ends_and_is_opened_again(db, order, queue):
    told = {"external_id": "é", "labels": {"a": "b"}, "timezone": "UTC", "payload": msgspec.Raw(b'{"a": 1.10}')}
    await take(db, activation := msgspec.structs.replace(order("monday"), **told))
    await queue.claim(10, [])
    rows = []
    for state in ("needs_review", "failed", "needs_review"):
        async with db.transaction() as tx:
            await move(tx, activation.run_id, state)
        rows.append(dict(await db.call("fetchrow", "SELECT * FROM runs")))
    changed = [{name for name in row if row[name] != rows[0][name]} for row in rows[1:]]
    assert changed == [{"state", "sequence", "finished_at"}, {"sequence"}]


async def test_raising_the_retention_lets_no_replay_run_again(db, order, queue):
    inbox = Inbox("test", ACTIVATIONS, intake.take_activations, removed_before=retention.removed_before)
    old, new = order("monday"), order("tuesday")

    async def deliver(activation, written_at):
        await inbox.deliver(db, 30 * DAY, [Message(b"", msgspec.json.encode(activation), written_at)])

    await deliver(old, sent_at := time.time())
    await queue.finish([(claim, Outcome("success")) for claim in await queue.claim(10, [])])
    # A replica that still has the short retention removes the run just as the replay arrives.
    async with db.transaction() as tx:
        assert await retention.remove_ended_runs(tx, before=datetime.now(UTC), limit=10) == 1
        replay = await held_up(db, deliver(old, sent_at))
    await replay
    await deliver(old, sent_at)
    await deliver(new, time.time())
    assert [claim.run.id for claim in await queue.claim(10, [])] == [new.run_id]
    errors = await db.call("fetchval", "SELECT array_agg(DISTINCT error) FROM dead_letters")
    assert errors == ["ValueError: it is older than the retention period"]


async def test_released_runs_move_in_steps_and_stay_whole(database_url):
    kinds = "ARRAY['scheduled', 'started', 'retrying', 'needs_review', 'done', 'failed', 'cancelled', 'skipped']"
    runs = f"""
        INSERT INTO runs (id, partner_id, job_id, due_at, priority, payload, state, result)
        SELECT gen_random_uuid(), $1, $2, now(), 0, n, ({kinds})[1 + n % 8], -n FROM generate_series(1, 5600) AS n"""
    digest = "SELECT md5(array_agg((id, state, payload, result, due_at, attempt) ORDER BY id)::text) FROM runs"
    connection, steps = await asyncpg.connect(database_url), 0
    try:
        for path in sorted((Path(app.__file__).parent / "migrations").glob("0*")):
            if path.suffix == ".sql":
                await connection.execute(path.read_text("utf-8"))
            elif "live" in path.name:
                step, position = runpy.run_path(str(path))["step"], None
                while position := await step(Transaction(connection), position):
                    steps += 1
            if path.stem == "0001_initial":
                await connection.execute(runs, PARTNER, await connection.fetchval(NEW_JOB, PARTNER))
                released = await connection.fetchval(digest)
        counts = "SELECT (SELECT count(*) FROM live_runs), count(*), count(state) FROM ended_runs"
        assert (steps, tuple(await connection.fetchrow(counts))) == (2, (2800, 5600, 2800))
        assert await connection.fetchval(digest) == released
    finally:
        await connection.close()
