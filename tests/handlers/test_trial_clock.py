"""A trial's clock, settings and refusals."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from duely import ApiError, Declined, Pending, Transient, handler
from duely.testing import Trial

DUE = datetime(2020, 1, 1, tzinfo=UTC)


@handler("trial-export")
def export(run):
    raise Pending


@handler("trial-busy")
async def busy(run):
    if run.attempt == 1:
        raise Transient("busy", retry_after=timedelta(days=3))
    return [run.due_at, run.deadline]


async def test_a_handler_sees_the_deadline_by_the_trials_clock():
    trial = Trial(busy, due_at=DUE, timeout="PT1M")
    assert (await trial.run(), trial.now) == ("done", DUE + timedelta(days=3))
    assert trial.result == ["2020-01-01T00:00:00Z", "2020-01-04T00:01:00Z"]


async def test_an_attempt_by_hand_has_a_real_deadline_and_moves_the_run():
    trial, before = Trial(busy, due_at=DUE), datetime.now(UTC)
    assert ((await trial.attempt()).outcome, trial.state) == ("transient", "retrying")
    assert datetime.fromisoformat((await trial.attempt()).result[1]) > before
    assert (trial.state, trial.attempts) == ("done", 2)


@pytest.mark.parametrize(
    ("settings", "error"),
    [({"expires_after": "P1D"}, "busy; expired"), ({"retry": {"max_attempts": 1}}, "busy; no attempts are left")],
)
async def test_the_jobs_settings_end_the_run(settings, error):
    trial = Trial(busy, **settings)
    assert (await trial.run(), trial.error) == ("failed", error)


async def test_heartbeats_keep_a_run_waiting_and_carry_a_cancel():
    trial = Trial(export, wait={"heartbeat": "PT2M"})
    for _ in range(40):
        assert (await trial.advance("PT1M"), trial.heartbeat()) == ("waiting", False)
    assert (await trial.advance("PT2M"), trial.error) == ("needs_review", "no heartbeat came for PT2M")
    assert (trial.heartbeat(), trial.cancel(), trial.heartbeat()) == (False, "waiting", True)
    assert (trial.report("declined"), trial.attempts) == ("cancelled", 1)


async def test_a_retry_makes_the_next_try_now():
    @handler("trial-declined")
    def declined(run):
        if run.try_number == 1:
            raise Declined
        return run.idempotency_key

    trial = Trial(declined, declines={"retry_after": ["P3D"]}, due_at=DUE)
    await trial.run()
    trial.retry()
    assert (await trial.run(), trial.result, trial.now) == ("done", f"{trial.id}.2", DUE)


async def test_what_the_api_would_refuse_is_an_api_error():
    trial = Trial(export, wait={})
    with pytest.raises(ApiError, match="409: try: the run has not made try 1"):
        trial.report("applied")
    await trial.run()
    with pytest.raises(ApiError, match="422: step: the run has begun no step"):
        trial.report("applied", step="charge")
    with pytest.raises(ApiError, match="422: outcome: must be one of applied, not_applied"):
        trial.resolve("declined")
    with pytest.raises(ApiError, match="409: state: the run is waiting"):
        trial.retry()


async def test_a_mistake_in_the_test_is_named():
    with pytest.raises(TypeError, match="decline is neither a field of Run nor one of wait, declines"):
        Trial(export, decline={})
    with pytest.raises(ValueError, match=r"wait\.timeout\s.*no fixed length"):
        Trial(export, wait={"timeout": "P1M"})
    with pytest.raises(LookupError, match="never came to the crash after step chrage"):
        await Trial(busy).run(crash_after="chrage")


def test_importing_duely_loads_no_runner():
    script = "import sys, duely; print({'duely_runner', 'duely_hosting', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
