"""What the batch service is told of a job, and of its records' runs."""

from datetime import timedelta
from uuid import uuid4

import msgspec
import pytest
from msgspec import Raw

from duely_contracts.batches import Call, Records
from duely_contracts.files import FileRules
from duely_contracts.job_directory import KnownJob
from duely_outbound.signing import SigningSecrets
from duely_platform.secrets.vault import Vault
from duely_runner.jobs import internal_routes, routes
from duely_runner.jobs.models import NewJob
from duely_runner.jobs.store import JobSecrets
from duely_runner.policy import settle
from duely_runner.policy.run import Outcome, Run
from duely_runner.queue import intake, moves
from tests.runner.test_claims import NEW_JOB
from tests.runner.world import START, blank
from tests.support.schema import migrated

REFUSED = '{"success": false, "message": "no such account"}'


def record(**fields):
    return blank(Run, **{"id": uuid4(), "batch_id": uuid4(), "state": "started", "attempt": 1, **fields})


@pytest.mark.parametrize(
    ("fields", "result", "state"),
    [
        ({}, REFUSED, "failed"),
        ({"unsettled": True}, REFUSED, "failed"),
        ({}, '{"success": "false"}', "done"),
        ({}, '{"order": {"success": false}}', "done"),
        ({"batch_id": None}, REFUSED, "done"),
        ({"record_count": 1}, f"[{REFUSED}]", "done"),
        # A redrive would take that step again.
        ({"step_state": '{"lasting_effects": 1}'}, REFUSED, "needs_review"),
    ],
)
def test_a_single_record_that_is_refused_fails_at_once_and_keeps_its_result(fields, result, state):
    run = settle.after_attempt(record(**fields), None, Outcome("success", result), START)
    assert (run.state, run.result, run.ready_at) == (state, result, None)
    if state == "failed":
        told = moves._result(run)
        assert (told.result, told.unsent) == (Raw(REFUSED), False)
        assert told.error == 'the record was refused: "no such account"'


def test_a_refusal_that_a_check_or_a_person_reports_fails_the_run_too():
    checked = settle.after_check(record(state="reconciling", checks=1), None, Outcome("applied", REFUSED), START)
    case = settle.Case(record(state="needs_review"), None, False, None, START)
    resolved = settle.resolve(case, applied=True, result=REFUSED, again=False, attempt=None)
    assert [(run.state, run.result) for run in (checked, resolved)] == [("failed", REFUSED)] * 2


@pytest.mark.parametrize(("state", "attempt", "unsent"), [("scheduled", 0, True), ("retrying", 1, False)])
def test_a_cancelled_record_is_unsent_only_before_its_first_attempt(state, attempt, unsent):
    assert moves._result(settle.cancel(record(state=state, attempt=attempt), "stopped", START)).unsent is unsent


async def test_a_records_run_takes_its_external_id(database_url):
    async with migrated(database_url, "runner") as db:
        job = await db.call("fetchval", NEW_JOB, partner := uuid4())
        async with db.transaction() as tx:
            await intake.take_records(tx, [Records(uuid4(), partner, job, 0, [Call(1, Raw("1"), external_id="a/1")])])
        assert await db.call("fetchval", "SELECT external_id FROM runs") == "a/1"


async def test_a_jobs_target_changes_only_when_it_is_pointed_elsewhere(database_url):
    id_, partner, secrets = uuid4(), uuid4(), JobSecrets(SigningSecrets("whsec_"), {})
    async with migrated(database_url, "runner") as db:

        async def saved(**fields):
            async with db.transaction() as tx:
                await routes._store(tx, id_, partner, NewJob(name="pay", **fields), secrets, Vault(["key"]))
            return msgspec.json.decode((await internal_routes.describe_job(db, partner, "pay")).body, type=KnownJob)

        first = await saved(handler="noop")
        edited = await saved(handler="noop", concurrency=3, files={"hold_for": "P2D"}, payload_schema=Raw("{}"))
        assert (edited.target, edited.target_since) == (first.target, None)
        assert (edited.concurrency, edited.files, edited.payload_schema) == (3, FileRules(hold_for=timedelta(2)), "{}")
        moved = await saved(http={"url": "https://shop.example"})
        assert moved.target != first.target
        assert moved.target_since
        assert await saved(http={"url": "https://shop.example"}) == moved
