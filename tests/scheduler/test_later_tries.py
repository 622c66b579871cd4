"""What the scheduler tells the runner of a schedule whose run has another try due."""

from uuid import uuid4

import pytest

from duely_contracts.activations import CancelSchedule
from duely_contracts.job_directory import JobDirectory
from duely_contracts.topics import ACTIVATIONS
from duely_platform.http.caller import Caller, current_caller
from duely_scheduler.outcomes.later_tries import LaterTries
from duely_scheduler.schedules import job_uses, store
from tests.scheduler.stage import DAILY, HOUR, JOB, NINE, PARTNER, drain, make, pause, read, sent


async def one_in_each_state(db):
    made = [await make(db, DAILY), await make(db, DAILY), await make(db, DAILY, max_runs=1)]
    await drain(db, NINE)
    await pause(db, made[1], NINE + HOUR)
    assert [(await read(db, one)).state for one in made] == ["active", "paused", "done"]
    return [one.id for one in made]


async def cancelled(db):
    return {one.schedule_id for one in await sent(db, ACTIVATIONS) if isinstance(one, CancelSchedule)}


async def delete(db, id_):
    async with db.transaction() as tx:
        await store.delete(tx, PARTNER, id_)


async def test_deleting_a_schedule_in_any_state_cancels_its_runs(db):
    for id_ in (ids := await one_in_each_state(db)):
        await delete(db, id_)
    assert await cancelled(db) == set(ids)


async def test_a_cascade_cancels_the_runs_of_each_schedule_that_it_deletes(db):
    active, paused, _ = await one_in_each_state(db)
    current_caller.set(Caller(PARTNER, "admin", uuid4()))
    await job_uses.delete_schedules(db, PARTNER, JOB.id)
    assert await cancelled(db) == {active, paused}
    assert [tuple(row) for row in await db.call("fetch", "SELECT subject, count FROM audit")] == [(JOB.id, 2)]


@pytest.fixture
async def runner(receiver):
    directory = JobDirectory(receiver.url(""), "token")
    yield directory
    await directory.close()


async def test_an_answer_that_did_not_reach_the_runner_is_looked_up_again(db, receiver, runner):
    active, paused, done, unknown = ids = [*await one_in_each_state(db), uuid4()]
    replies = [(200, {"schedule_ids": list(map(str, ids))}), (503, {}), (200, {"schedule_ids": []})]
    receiver.url("/internal/due-tries", lambda call: call.reply(*replies.pop(0)))
    loop = LaterTries(db, runner)
    waits = [await loop.one_pass(), await loop.one_pass()]
    await delete(db, active)
    assert [*waits, await loop.one_pass()] == [0, 1, 1]
    assert [(set(call.json["live"]), set(call.json["deleted"])) for call in receiver.calls] == [
        (set(), set()),
        ({str(active), str(paused), str(done)}, {str(unknown)}),
        ({str(paused), str(done)}, {str(unknown), str(active)}),
    ]


async def test_a_runner_that_refuses_the_question_is_a_failure_and_not_an_absence(db, receiver, runner):
    receiver.url("/internal/due-tries", lambda call: call.reply(401, {"detail": "wrong token"}))
    with pytest.raises(RuntimeError, match=r"answered 401.*wrong token"):
        await LaterTries(db, runner).one_pass()
