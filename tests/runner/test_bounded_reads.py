"""However many runs are stored, a list or a count reads few rows, or an index alone."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from duely_platform.http.paging import PageRequest, cursor_after
from duely_runner.runs import search, series, store
from duely_runner.runs.filters import RunFilter
from tests.runner.test_claims import NEW_JOB
from tests.support.postgres import rows_read
from tests.support.runs import put_in_place
from tests.support.schema import migrated

PARTNER, OTHER, SCHEDULE, BATCH = (uuid4() for _ in range(4))
TOTAL, START, SECOND = 24_000, datetime(2030, 1, 1, tzinfo=UTC), timedelta(seconds=1)
# Run n is due n seconds after the start. A third are a schedule's, a third a batch's, and a third share a reference.
RUNS = f"""
    INSERT INTO live_runs (id, partner_id, job_id, priority, payload, due_at, finished_at, lease_until, state, error,
        schedule_id, batch_id, external_id)
    SELECT md5(n::text)::uuid, $1, CASE WHEN n % 3 = 1 THEN $2::uuid ELSE $3 END, 0, n, due, due + '1 s',
        CASE WHEN n <= 6 THEN due END,
        CASE WHEN n <= 6 THEN 'started' WHEN n % 10 = 0 THEN 'scheduled' WHEN n % 10 = 1 THEN 'failed' ELSE 'done' END,
        CASE WHEN n IN (11, 21001) THEN 'rare: ' || n END, CASE WHEN n % 3 = 0 THEN '{SCHEDULE}'::uuid END,
        CASE WHEN n % 3 = 1 THEN '{BATCH}'::uuid END, CASE WHEN n % 3 = 2 THEN 'rent' END
    FROM generate_series(1, {TOTAL}) AS n, CAST('{START}'::timestamptz + n * interval '1 s' AS timestamptz) AS due"""

TERMS = """
    INSERT INTO run_terms (partner_id, run_id, due_at, term)
    SELECT partner_id, id, due_at, '2030' FROM runs WHERE external_id = 'rent'"""


@pytest.fixture
async def stored(database_url):
    async with migrated(database_url, "runner") as db:
        jobs = [await db.call("fetchval", NEW_JOB, PARTNER) for _ in range(2)]
        await db.call("execute", RUNS, PARTNER, *jobs)
        await db.call("execute", put_in_place())
        await db.call("execute", "VACUUM ANALYZE live_runs, ended_runs")
        yield db, jobs


def number_of(run):
    return (run.due_at - START) // SECOND


async def test_each_indexed_filter_reads_little_and_finds_what_it_should(stored):
    db, jobs = stored
    at = START + 100 * SECOND
    filters = [
        ({}, None, lambda n: True),
        ({}, jobs[:1], lambda n: n % 3 == 1),
        ({"state": ["started", "failed"]}, jobs, lambda n: n <= 6 or n % 10 == 1),
        ({"schedule_id": [SCHEDULE, SCHEDULE, uuid4()]}, None, lambda n: n % 3 == 0),
        ({"batch_id": BATCH, "state": "done"}, jobs[:1], lambda n: n % 3 == 1 and n > 6 and n % 10 > 1),
        ({"schedule_id": SCHEDULE}, jobs[1:], lambda n: n % 3 == 0),
        ({"schedule_id": SCHEDULE}, jobs[:1], lambda n: False),
        ({"external_id": "rent"}, jobs[1:], lambda n: n % 3 == 2),
        ({"external_id": "rent", "schedule_id": SCHEDULE}, None, lambda n: False),
        ({"batch_id": BATCH}, jobs[1:], lambda n: False),
        ({"external_id": "rent", "until": at}, None, lambda n: n % 3 == 2 and n <= 100),
        ({"finished_until": at}, None, lambda n: n < 100),
        ({"from": at, "state": "scheduled"}, None, lambda n: n >= 100 and n % 10 == 0),
    ]
    before = await rows_read(db, "%_runs", "idx_tup_fetch")
    for where, job_ids, matches in filters:
        wanted = [n for n in range(TOTAL, 0, -1) if matches(n)]
        for partner, numbers in ((PARTNER, wanted), (OTHER, [])):
            found = search.Search(partner, RunFilter(**where), job_ids)
            rows, gave_up_at = await found.page(db, store.page, PageRequest(9, None))
            counts, more = await found.count(db)
            seen = [number_of(run) for run in rows], sum(counts.values()), gave_up_at, more
            assert seen == (numbers[:10], len(numbers), None, False), where
    chart = await series.read(db, PARTNER, None, START, START + 2 * TOTAL * SECOND, TOTAL * SECOND)
    assert (sum(chart.counts.values()), chart.counts["started"]) == (TOTAL, 6)
    assert 100 < await rows_read(db, "%_runs", "idx_tup_fetch") - before < 1500


async def test_any_other_filter_stops_at_its_bound_and_its_pages_still_have_every_match(stored, monkeypatch):
    db, _ = stored
    monkeypatch.setattr(search, "MOST_READ", 2000)
    rare, before = search.Search(PARTNER, RunFilter(cause="rare"), None), await rows_read(db, "%_runs", "idx_tup_fetch")
    rows, gave_up_at = await rare.page(db, store.page, PageRequest(9, None))
    assert (rows, number_of(gave_up_at)) == ([], TOTAL - 1999)
    assert await rows_read(db, "%_runs", "idx_tup_fetch") - before < 2500
    rows, _ = await rare.page(db, store.page, PageRequest(9, cursor_after(gave_up_at.due_at, gave_up_at.id)))
    assert [number_of(run) for run in rows] == [21001]
    assert await rare.count(db) == ({}, True)
    # Many have the term, and others only an id that starts like it.
    await db.call("execute", TERMS)
    before = await rows_read(db, "%_runs", "idx_tup_fetch")
    counts, more = await search.Search(PARTNER, RunFilter(q="20"), None).count(db)
    assert (2000 <= sum(counts.values()) < 2100, more) == (True, True)
    assert await rows_read(db, "%_runs", "idx_tup_fetch") - before < 2500
    failed = search.Search(PARTNER, RunFilter(cause="rare", state="failed"), None)
    assert [number_of(run) async for page in failed.pages(db, store.page, 9) for run in page] == [21001, 11]
    assert await search.Search(PARTNER, RunFilter(cause="rare", until=START + 99 * SECOND), None).count(db) == (
        {"failed": 1},
        False,
    )
