"""Which schedules still have an order on its way."""

from uuid import uuid4

import pytest

from duely_contracts.job_directory import JobDirectory
from duely_runner.runs.internal_routes import sql
from tests.runner.test_claims import NEW_JOB
from tests.support.ports import free_port
from tests.support.postgres import rows_read
from tests.support.processes import SECRETS, Cluster
from tests.support.runs import put_in_place
from tests.support.schema import migrated

# State, whether it is ready and whether it is leased.
ON_ITS_WAY = [
    ("scheduled", True, False),
    ("scheduled", False, False),
    ("started", False, True),
    ("retrying", True, False),
    ("reconciling", True, False),
    ("reconciling", False, True),
]
AT_REST = [(state, False, False) for state in ("done", "failed", "cancelled", "skipped", "needs_review")]
NEW_RUNS = """
WITH new AS (
    INSERT INTO live_runs (id, partner_id, job_id, schedule_id, due_at, priority, payload, state, ready_at, lease_until)
    SELECT gen_random_uuid(), $1, $1, $2, now() + '1 day', 0, 'null', $3,
        CASE WHEN $4 THEN now() + '1 day' END, CASE WHEN $5 THEN now() + '1 day' END
    FROM generate_series(1, $6) RETURNING id
)
SELECT id FROM new LIMIT 1
"""


async def add(db, *kind):
    id_ = await db.call("fetchval", NEW_RUNS, *kind)
    await db.call("execute", put_in_place())
    return id_


async def ask(url, last_runs):
    jobs = JobDirectory(url, SECRETS["DUELY_INTERNAL_TOKEN"])
    try:
        return await jobs.unfinished(last_runs)
    finally:
        await jobs.close()


async def test_a_schedule_is_unfinished_until_its_last_run_has_come_and_all_are_at_rest(tmp_path, database_url, kafka):
    last_runs, expected = {uuid4(): None for _ in range(988)}, set()
    async with migrated(database_url, "runner") as db:
        job = await db.call("fetchval", NEW_JOB, uuid4())
        for kind in ON_ITS_WAY + AT_REST:
            await add(db, job, schedule := uuid4(), *kind, 1)
            last_runs[schedule] = await add(db, job, schedule, "done", False, False, 1)
            expected |= {schedule} if kind in ON_ITS_WAY else set()
    last_runs[not_come := uuid4()] = uuid4()
    with Cluster(tmp_path, database_url, kafka, services=["runner"]) as cluster:
        assert await ask(cluster["runner"].url, last_runs) == expected | {not_come}


async def test_a_runner_that_is_away_is_an_outage():
    with pytest.raises(ConnectionError, match="the runner cannot say"):
        await ask(f"http://127.0.0.1:{free_port()}", {uuid4(): None})


async def test_the_answer_does_not_read_ended_runs_or_other_schedules(database_url):
    async with migrated(database_url, "runner") as db:
        job, ended, ready, queued = (uuid4() for _ in range(4))
        last = await add(db, job, ended, "done", False, False, 10_000)
        for busy in (ready, queued):
            await add(db, job, busy, "scheduled", busy == ready, False, 5_000)
        await db.call("execute", "VACUUM ANALYZE live_runs, ended_runs")
        before = await rows_read(db, "%_runs")
        assert await sql.unfinished(db, schedule_ids=[ended, ready, queued], run_ids=[last, None, None]) == [
            ready,
            queued,
        ]
        assert await rows_read(db, "%_runs") - before < 20
