"""Which runs a claim takes, and what it costs."""

from collections import Counter
from datetime import timedelta
from uuid import uuid4

import asyncpg
import pytest

from duely_platform.db import slow_looks
from duely_platform.json_text import LARGEST
from duely_platform.secrets.vault import Vault
from duely_runner.policy.run import Outcome
from duely_runner.queue.claim import Claimer
from duely_runner.queue.leases import RunQueue
from duely_runner.queue.moves import MOST_BYTES
from tests.support.postgres import rows_read
from tests.support.runs import put_in_place
from tests.support.schema import migrated
from tests.support.waiting import wait_for

HANGING, BULKY, SMALL = uuid4(), uuid4(), uuid4()
SLOTS = 100

NEW_JOB = """
INSERT INTO jobs (id, partner_id, name, handler, header_names, secrets, idempotent, timeout, max_attempts,
                  initial_delay, max_delay, concurrency, records_per_call)
VALUES (gen_random_uuid(), $1, gen_random_uuid(), 'noop', '{}', '', false, '1 h', 1, '0', '0', 10000, 1) RETURNING id
"""
# The twentieth digit of an id is the priority.
NEW_RUNS = """
INSERT INTO live_runs (id, partner_id, job_id, due_at, priority, state, ready_at, payload)
SELECT (left($2::uuid::text, 21) || $5::int || $4::int || '-' || lpad(to_hex(n), 12, '0'))::uuid, $1, $2, now(), $4,
    CASE WHEN $5 = 1 THEN 'done' ELSE 'scheduled' END, CASE WHEN $5 = 0 THEN now() END, 'null'
FROM generate_series(1, $3) AS n
"""
ONE_RUN = """
INSERT INTO live_runs (id, partner_id, job_id, due_at, priority, ready_at, payload)
SELECT gen_random_uuid(), partner_id, id, now(), 0, now() - $2::interval, 'null' FROM jobs WHERE id = $1
"""


@pytest.fixture
async def db(database_url):
    async with migrated(database_url, "runner") as db:
        yield db


@pytest.fixture
def claimer(db):
    return Claimer(db, Vault(["key"]), timedelta(hours=1))


async def add(db, partner, count, job=None, records=False, finished=False):
    job = job or await db.call("fetchval", NEW_JOB, partner)
    await db.call("execute", NEW_RUNS, partner, job, count, int(records), int(finished))
    await db.call("execute", put_in_place())
    return job


async def claim_beside_jobs_that_hang(db, claimer):
    """Claims until it gets no more, and finishes nothing. Returns its claims."""
    for _ in range(3):
        await add(db, HANGING, 500)
    in_flight = []
    while claims := await claimer.claim(SLOTS - len(in_flight), in_flight):
        in_flight += claims
    return in_flight


async def test_a_small_partner_is_in_the_next_claim_whatever_the_others_do_and_a_claim_reads_little(db, claimer):
    # Otherwise the moment of its visit would decide the plans.
    await db.call("execute", "ALTER TABLE live_runs SET (autovacuum_enabled = false)")
    bulky_job = await add(db, BULKY, 20_000, finished=True)
    # The statistics now say that the table is empty, as they often do.
    await db.call("execute", "VACUUM (ANALYZE, TRUNCATE false) live_runs")
    await add(db, BULKY, 20_000, bulky_job)
    in_flight = await claim_beside_jobs_that_hang(db, claimer)
    assert Counter(claim.run.partner_id for claim in in_flight).keys() == {HANGING, BULKY}

    await add(db, SMALL, 1)
    before = await rows_read(db, "%_runs")
    claims = await claimer.claim(SLOTS - len(in_flight), in_flight)
    assert SMALL in [claim.run.partner_id for claim in claims]
    claims = await claimer.claim(SLOTS, [])
    assert len(claims) > 50
    await RunQueue(db, Vault(["key"]), None, timedelta(hours=1)).finish([(one, Outcome("success")) for one in claims])
    assert 50 < await rows_read(db, "%_runs") - before < 1500


async def test_scheduled_runs_go_before_a_batchs_records(db, claimer):
    job = await add(db, BULKY, 1000, records=True)
    await add(db, BULKY, 1000, records=True)
    await add(db, BULKY, 3, job)
    claims = await claimer.claim(12, [])
    assert [claim.run.id.hex[19] for claim in claims if claim.run.job_id == job] == ["0"] * 3


async def test_jobs_that_hang_leave_room_for_their_partners_other_job(db, claimer):
    in_flight = await claim_beside_jobs_that_hang(db, claimer)
    other = await add(db, HANGING, 1)
    assert [claim.run.job_id for claim in await claimer.claim(SLOTS - len(in_flight), in_flight)] == [other]


async def test_with_one_slot_claims_go_round_the_partners_and_their_jobs(db, claimer):
    jobs = [await add(db, partner, 10) for partner in (BULKY, BULKY, SMALL)]
    taken = Counter([claim.run.job_id for _ in range(8) for claim in await claimer.claim(1, [])])
    assert [taken[job] for job in jobs] == [2, 2, 4]


def test_a_small_file_does_not_queue_behind_a_large_one_of_the_same_job(api, shop):
    shop.job(api, concurrency=1)
    api.call("POST", "/v1/jobs/checkout/pause")
    large = api.call("POST", "/v1/batches", ["large"] * 1000, job="checkout")
    wait_for(lambda: api.read("/v1/runs/stats")["counts"]["scheduled"] == 1000)
    small = api.call("POST", "/v1/batches", ["small"] * 10, job="checkout")
    wait_for(lambda: api.read("/v1/runs/stats")["counts"]["scheduled"] == 1010)
    api.call("POST", "/v1/jobs/checkout/resume")
    api.until(f"/v1/batches/{small['id']}", "done")
    api.call("POST", f"/v1/batches/{large['id']}/cancel")
    assert [call.json["payload"] for call in shop.calls[:25]].count("small") == 10


async def test_large_payloads_and_results_take_several_transactions_and_leave_room_for_a_neighbour(db):
    large = f'"{"x" * (LARGEST - 2)}"'
    for _ in range(20):
        await add(db, BULKY, 2)
    await db.call("execute", "UPDATE live_runs SET payload = $1", large)
    await add(db, SMALL, 1)
    queue = RunQueue(db, Vault(["key"]), None, timedelta(hours=1))
    claims = await queue.claim(1000, [])
    assert Counter(claim.run.partner_id for claim in claims) == {SMALL: 1, BULKY: MOST_BYTES // LARGEST}
    while more := await queue.claim(1000 - len(claims), claims):
        claims += more
    await queue.finish([(claim, Outcome("success", large)) for claim in claims])
    done = await db.call("fetch", "SELECT count(*) FROM ended_runs WHERE state = 'done' GROUP BY xmin::text ORDER BY 1")
    assert [row[0] for row in done] == [9, 16, 16]


async def test_under_an_old_snapshot_claims_skip_what_is_finished_and_still_find_every_run(db, monkeypatch):
    monkeypatch.setattr(slow_looks, "_SLOW_SECONDS", 0)
    monkeypatch.setattr(slow_looks, "_REST", 10**9)
    monkeypatch.setattr(slow_looks, "_LONGEST_REST_SECONDS", 3600)
    queue, dump = RunQueue(db, Vault(["key"]), None, timedelta(hours=1)), await asyncpg.connect(db.url)

    async def run_all():
        claims = await queue.claim(2000, [])
        await queue.finish([(claim, Outcome("success")) for claim in claims])
        return len(claims) and len(claims) + await run_all()

    async def add_one(ago, job):
        await db.call("execute", ONE_RUN, job, ago)
        await db.call("execute", put_in_place())

    try:
        job = await add(db, BULKY, 2000)
        await db.call("execute", "UPDATE live_runs SET ready_at = now() - interval '1 h'")
        await db.call("execute", "VACUUM live_runs")
        await dump.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
        assert await run_all() == 2000
        await add_one(timedelta(0), job)
        assert await run_all() == 1
        await add_one(timedelta(0), job)
        await add_one(timedelta(hours=2), job)
        await add(db, SMALL, 1)
        before = await rows_read(db, "live_runs")
        assert await run_all() == 2
        assert await rows_read(db, "live_runs") - before < 100
        monkeypatch.setattr(slow_looks.SlowLooks, "is_whole_look_due", True)
        assert await run_all() == 1
    finally:
        await dump.close()
