"""The checker allows what a restore may do, and no more."""

import pytest

from duely_platform.recovery.findings import LOWEST_FLOOR
from tests.chaos.checker import check
from tests.chaos.history import Call, Order, Restore
from tests.chaos.test_checker import AT, ORDER, event, good, run_event

FLOOR = LOWEST_FLOOR + 5


def restored():
    """The run's first attempt was forgotten, and so was a one-off run that had been paid."""
    history = good()
    named = {"code": "lost_runs_ended", "count": 1, "subjects": ["gone (done, job checked)"]}
    history.restore = Restore(3, AT - 9, AT, AT + 2, AT + 10, {"/v1/runs/gone": ["one-off"]}, [named])
    history.events[-1:] = [run_event(FLOOR, "started"), run_event(FLOOR + 1, "done")]
    history.calls += [Call(ORDER, "run", 1, AT + 11, deadline=AT + 14), Call("one-off", "gone", 1, AT + 1)]
    history.orders["one-off"] = Order(AT, "gone")
    history.events.append(event("gone", 1, "run.scheduled", run_id="gone"))
    history.charges.append("one-off")
    return history


def test_a_good_recovery_passes():
    assert check(restored()) == []


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("double charge", lambda h: h.charges.append("one-off")),
        ("called in a hold", lambda h: h.calls.append(Call(ORDER, "run", 2, AT + 5, deadline=AT + 8))),
        ("too many attempts", lambda h: h.calls.append(Call(ORDER, "run", 1, AT + 12))),
        ("lost in silence", lambda h: h.restore.to_do[0].update(subjects=["another"])),
        ("lost in silence", lambda h: h.restore.to_do[0].update(code="one_off_runs")),
        ("lost in silence", lambda h: h.restore.lost.update({"/v1/batches/other": []})),
        ("stuck", lambda h: h.restore.lost.clear()),
        ("missing event", lambda h: h.events.append(run_event(FLOOR - 2, "reconciling"))),
        ("missing event", lambda h: h.events.append(run_event(4, "reconciling"))),
        ("changed event", lambda h: h.events.append(run_event(2, "reconciling"))),
        ("moved after rest", lambda h: h.events.append(run_event(3, "done"))),
    ],
)
def test_a_bad_recovery_is_caught(kind, spoil):
    spoil(history := restored())
    assert {problem.partition(":")[0] for problem in check(history)} == {kind}
