"""The checker is shown to fail, on histories that are known to be bad."""

from collections import Counter

import pytest

from tests.chaos.checker import check
from tests.chaos.history import Call, History, Order

NOMINAL, AT = "2027-01-01T00:00:00Z", 1798761600
ORDER = f"schedule@{AT}"
RECORDS = [{"order": "first"}, {"order": "second"}]


def event(subject, sequence, type, **data):
    data = {"sequence": sequence, **data}
    return {"id": f"{subject}-{sequence}", "subject": subject, "type": type, "time": NOMINAL, "data": data}


def run_event(sequence, state, run="run"):
    return event(run, sequence, f"run.{state}", run_id=run, schedule_id="schedule", nominal_at=NOMINAL)


def good():
    return History(
        orders={ORDER: Order(AT)},
        files={"batch": RECORDS},
        calls=[Call(ORDER, "run", 1, AT + 1), Call("first", "a", 1, AT), Call("second", "b", 1, AT)],
        charges=[ORDER, "first"],
        events=[
            event("batch", 1, "batch.started"),
            event("batch", 2, "batch.done"),
            *(run_event(n, state) for n, state in enumerate(["scheduled", "started", "done"], 1)),
        ],
        summaries={"batch": [{"request": r, "response": {"success": r["order"] == "first"}} for r in RECORDS]},
        planned_faults=Counter(kill=2),
        fired_faults=Counter(kill=2),
    )


def test_a_good_history_passes_even_with_events_repeated_and_out_of_order():
    history = good()
    history.events = history.events[::-1] * 2
    assert check(history) == []


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("double charge", lambda h: h.charges.append(ORDER)),
        ("double charge", lambda h: h.charges.append("first")),
        ("missing run", lambda h: h.orders.update({f"schedule@{AT + 1}": Order(AT + 1)})),
        ("doubled run", lambda h: h.events.append(run_event(1, "scheduled", run="twin"))),
        ("doubled run", lambda h: h.calls.append(Call("second", "twin", 1, AT))),
        ("doubled run", lambda h: h.calls.append(Call(f"schedule@{AT + 1}", "extra", 1, AT + 1))),
        ("doubled run", lambda h: h.events.append(event("extra", 1, "run.scheduled", run_id="extra"))),
        ("early run", lambda h: h.calls.append(Call(ORDER, "run", 2, AT - 0.001))),
        ("too many attempts", lambda h: h.calls.append(Call(ORDER, "run", 1, AT + 2))),
        ("too many attempts", lambda h: h.calls.append(Call(ORDER, "run", 7, AT + 2))),
        ("wrong outcome", lambda h: h.charges.remove(ORDER)),
        ("wrong outcome", lambda h: h.events[-1].update(type="run.failed")),
        ("missing event", lambda h: h.events.pop(3)),
        ("missing event", lambda h: h.events.pop(1)),
        ("changed event", lambda h: h.events.append(run_event(2, "started") | {"id": "other"})),
        ("moved after rest", lambda h: h.events.append(run_event(4, "done"))),
        ("stuck", lambda h: h.events.pop()),
        ("stuck", lambda h: h.orders.update({"one-off": Order(AT, "never heard of")})),
        ("stuck", lambda h: h.summaries.clear()),
        ("wrong summary", lambda h: h.summaries["batch"].reverse()),
        ("wrong summary", lambda h: h.summaries["batch"].pop()),
        ("wrong summary", lambda h: h.charges.append("second")),
        ("wrong summary", lambda h: h.charges.remove("first")),
        ("fault never fired", lambda h: h.fired_faults.subtract(kill=1)),
    ],
)
def test_a_bad_history_is_caught(kind, spoil):
    history = good()
    spoil(history)
    assert kind in [problem.partition(":")[0] for problem in check(history)]
