"""What becomes of a closed partner's runs, and of the labels that messages bring."""

import runpy
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

import msgspec

from duely_contracts.activations import Activation
from duely_contracts.batches import Call, Records
from duely_platform.db.sql import load_sql
from duely_platform.http.paging import PageRequest
from duely_runner import app
from duely_runner.queue import intake
from duely_runner.runs import search, store
from duely_runner.runs.filters import RunFilter
from tests.runner.test_claims import NEW_JOB
from tests.support.runs import a_claim_has_passed, in_review_cheaply
from tests.support.schema import migrated
from tests.support.waiting import wait_for

NOW, NULL = datetime.now(UTC), msgspec.Raw(b"null")
TABLES = ("runs", "run_terms", "ended_runs", "jobs")
retention = load_sql(app.__file__, "runs/retention")


def test_its_runs_end_or_are_left_in_review_and_nothing_is_called(duely, api, shop):
    job = shop.job(api, check=True)
    api.call("POST", "/v1/jobs/checkout/pause")
    sure, undo = {"unsettled": "false"}, """'{"phase": "running", "to_undo": ["reserve"]}'"""
    kinds = [
        ("cancelled", 450, {**sure, "state": "'scheduled'", "ready_at": "now()"}),
        ("cancelled", 5, {**sure, "state": "'scheduled'", "schedule_id": f"'{uuid4()}'::uuid"}),
        ("cancelled", 1, {**sure, "state": "'retrying'", "wake_at": "now() + '1 d'", "try_end": "'declined'"}),
        ("needs_review", 1, {"state": "'retrying'", "ready_at": "now()"}),
        ("needs_review", 1, {**sure, "state": "'retrying'", "ready_at": "now()", "step_state": undo}),
        ("needs_review", 1, {"state": "'reconciling'", "ready_at": "now()"}),
        ("needs_review", 1, {"state": "'waiting'", "wake_at": "now() + '1 d'"}),
    ]
    wanted = {id_: end for end, count, columns in kinds for id_ in in_review_cheaply(duely, job, count, **columns)}
    duely.admin.call("DELETE", f"/v1/admin/partners/{api.id}")
    duely.query(f"UPDATE runner.jobs SET paused = false WHERE id = '{job['id']}'")
    states = f"SELECT json_object_agg(id, state) FROM runner.runs WHERE job_id = '{job['id']}'"
    wait_for(lambda: msgspec.json.decode(duely.query(states)) == wanted)
    a_claim_has_passed(duely.partner())
    assert shop.receiver.calls == []


async def take(db, partner, job):
    occurrence = Activation(uuid4(), partner, job, uuid4(), "Größe", NOW, NOW, NULL, cycle="1", labels={"of": "order"})
    async with db.transaction() as tx:
        await intake.take_activations(tx, [occurrence, msgspec.structs.replace(occurrence, labels={"of": "repeat"})])
        await intake.take_records(tx, [Records(uuid4(), partner, job, 0, [Call(1, NULL)], {"of": "file"})])


async def counts(db):
    return [await db.call("fetchval", f"SELECT count(*) FROM {table}") for table in TABLES]


async def test_its_rows_go_with_retention_and_its_later_messages_are_dropped(database_url):
    async with migrated(database_url, "runner") as db:
        closed, other = uuid4(), uuid4()
        jobs = {partner: await db.call("fetchval", NEW_JOB, partner) for partner in (closed, other)}
        for partner, job in jobs.items():
            await take(db, partner, job)
        await db.call("execute", "UPDATE live_runs SET state = 'needs_review', ready_at = NULL")
        await db.call("execute", "INSERT INTO partners VALUES ($1, true, '{}', 1, $2)", closed, NOW)
        for before, left in [(NOW, [4, 6, 4, 2]), (NOW + timedelta(seconds=1), [2, 3, 2, 1])]:
            for remove in (retention.remove_jobs_of_closed, retention.remove_ended_runs) * 3:
                await remove(db, before=before, limit=1)
            await take(db, closed, jobs[closed])
            assert await counts(db) == left


async def test_runs_are_found_by_what_they_inherit_and_after_an_upgrade(database_url):
    async with migrated(database_url, "runner") as db:
        partner = uuid4()
        await take(db, partner, await db.call("fetchval", NEW_JOB, partner))

        async def labels(**where):
            wanted = search.Search(partner, RunFilter(**where), None)
            return [run.label_pairs for run in (await wanted.page(db, store.page, PageRequest(9, None)))[0]]

        assert [await labels(label=f"of:{one}") for one in ("order", "file")] == [[{"of": "order"}], [{"of": "file"}]]
        assert await labels(q="repeat") == []
        await db.call("execute", "TRUNCATE run_terms")
        step = runpy.run_path(str(Path(app.__file__).parent / "migrations/0010_terms.py"))["step"]
        async with db.transaction() as tx:
            assert await step(tx, await step(tx, None)) is None
        assert await labels(q="GRÖSS") == [{"of": "order"}]
