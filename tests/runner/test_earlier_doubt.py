"""Runs that were left in doubt before every ambiguous reply kept its deadline."""

from importlib.resources import files
from pathlib import Path

import asyncpg

from tests.runner.test_claims import NEW_JOB, SMALL

MIGRATIONS = sorted((Path(files("duely_runner")) / "migrations").glob("*.sql"))
# Each was called a minute ago, under a timeout of an hour.
RUNS = """
INSERT INTO runs (id, partner_id, job_id, due_at, priority, payload, state, unsettled, claimed_at, ready_at)
SELECT gen_random_uuid(), $1, $2, now(), 0, 'null', state, unsettled, now() - interval '1 minute', ready_at
FROM (VALUES ('needs_review', true, NULL), ('reconciling', true, now()), ('retrying', false, now()))
    AS old (state, unsettled, ready_at)
"""
AFTERWARDS = """
SELECT state, doubted, deadline = claimed_at + interval '1 hour', ready_at = deadline FROM ended_runs ORDER BY state
"""


async def test_an_upgrade_gives_a_call_in_doubt_its_deadline_back(database_url):
    connection = await asyncpg.connect(database_url)
    try:
        for path in MIGRATIONS:
            if path.name == "0006_health.sql":
                await connection.execute(RUNS, SMALL, await connection.fetchval(NEW_JOB, SMALL))
            await connection.execute(path.read_text("utf-8"))
        assert [tuple(row) for row in await connection.fetch(AFTERWARDS)] == [
            ("needs_review", True, True, None),
            ("reconciling", True, True, True),
            ("retrying", False, None, None),
        ]
    finally:
        await connection.close()
