"""The short form of the fault run."""

import pytest

from tests.chaos.faults import EVERY_KIND
from tests.chaos.run import fault_run


@pytest.mark.timeout(600)
async def test_the_promises_hold_under_every_kind_of_fault(tmp_path):
    on_the_runner = [(kind, service) for kind, service in EVERY_KIND if service in ("runner", None)]
    plan = [*on_the_runner, ("kill", "scheduler"), ("freeze", "notifier"), ("kill", "batch"), ("terminate", "gateway")]
    history, problems = await fault_run(tmp_path, 1, 15, plan, least_charges=1001)
    assert problems == []
    assert len(history.charges) > 1000
    assert {"edit", "skip", "pause", "delete"} <= history.changes.keys()
    assert len(history.stories) == 9
    assert history.outage.struck
    assert history.given_up
    audited = {entry["action"] for entry in history.trail.entries}
    assert {"run.create", "schedule.edit", "schedule.delete", "batch.approve", "batch.cancel"} <= audited
    assert {"done", "failed", "cancelled", "reversed"} <= {run["state"] for run in history.ledger.runs.values()}
    assert {"old", "new"} in [call.holds for call in history.signed]


@pytest.mark.parametrize(
    ("safeguard", "plan", "caught_as"),
    [("ambiguity rule", [], "double charge"), ("attempt guard", [("freeze_in_a_call", "runner")], "moved after rest")],
)
@pytest.mark.long
async def test_the_fault_run_fails_without_a_safeguard(tmp_path, safeguard, plan, caught_as):
    sabotage = {"SABOTAGE": safeguard, "DUELY_HANDLERS": "examples.standing_order,tests.chaos.sabotage"}
    _, problems = await fault_run(tmp_path, 1, 6, plan, doubled=["runner"], sought=caught_as, **sabotage)
    assert caught_as in {problem.partition(":")[0] for problem in problems}
