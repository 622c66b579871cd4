"""The checker's part for payments that wait is shown to fail, on histories that are known to be bad."""

import math
from dataclasses import replace

import pytest

from tests.chaos.checker import check
from tests.chaos.history import History
from tests.chaos.ledger import Effect, Ledger, Payment


def payment(order, number, outcome, **fields):
    at, key = 10 * number, order if number == 1 else f"{order}.{number}"
    return replace(Payment(order, order, number, key, at, at, outcome, told_at=at + 1, is_acknowledged=True), **fields)


def events(run, *types):
    return [{"subject": run, "type": f"run.{t}", "data": {"sequence": n, "try": 1}} for n, t in enumerate(types, 1)]


def good():
    """One paid at its second try, one declined for good and undone, and a record that was returned."""
    endings = {"paid": ("done", 2), "undone": ("failed", 1), "returned": ("reversed", 1)}
    steps = [("reserve", False, 1), ("pack", False, 2), ("pack", True, 12), ("reserve", True, 13)]
    return Ledger(
        orders=dict.fromkeys(endings, "a story"),
        records={"returned": "batch"},
        with_steps={"undone"},
        payments=[
            payment("paid", 1, "declined"),
            payment("paid", 2, "applied"),
            payment("undone", 1, "declined", final=True),
            payment("returned", 1, "reversed"),
        ],
        effects=[Effect("undone", *step) for step in steps],
        events=[
            *events("undone", "scheduled", "started", "declined", "reconciling", "failed"),
            *events("paid", "scheduled", "started", "waiting", "declined", "retrying", "started", "done"),
        ],
        runs={name: {"id": name, "state": state, "try": n, "error": None} for name, (state, n) in endings.items()},
        responses={"returned": {"success": False, "duely_reversed": True}},
    )


def kinds(ledger):
    return [problem.partition(":")[0] for problem in check(History(ledger=ledger))]


def paid(index, **fields):
    return lambda ledger: vars(ledger.payments[index]).update(fields)


def ends(order, state):
    return lambda ledger: ledger.runs[order].update(state=state)


def test_a_good_history_passes_even_with_events_repeated_and_out_of_order():
    ledger = good()
    ledger.events = ledger.events[::-1] * 2
    assert kinds(ledger) == []


def test_a_try_passes_that_was_claimed_before_its_cancel_or_due_before_its_deletion():
    ledger = good()
    ledger.cancels["paid"], ledger.deletions["paid"] = 20.5, 12.5
    assert kinds(ledger) == []


def test_silence_may_end_in_review():
    ledger = good()
    paid(1, told_at=math.inf, is_acknowledged=False)(ledger)
    ends("paid", "needs_review")(ledger)
    ledger.events[-1]["type"] = "run.needs_review"
    assert kinds(ledger) == []


@pytest.mark.parametrize(("attempt", "found"), [(3, []), (2, ["needless review"])])
def test_a_decline_that_no_check_confirms_may_end_in_review_only_if_a_try_was_sent_twice(attempt, found):
    ledger = good()
    paid(1, outcome="declined")(ledger)
    ledger.runs["paid"].update(state="needs_review", attempt=attempt, error="declined; last check: timed out")
    ledger.events[-1]["type"] = "run.needs_review"
    assert kinds(ledger) == found


def try_a_fourth_time(ledger):
    ledger.payments[1:2] = [payment("paid", number, "declined") for number in (2, 3, 4)]


def swap_undos(ledger):
    ledger.effects[2:] = ledger.effects[:1:-1]


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("double charge", paid(0, outcome="applied")),
        ("double charge", lambda h: h.payments.append(payment("returned", 2, "applied"))),
        ("doubled run", paid(1, run_id="twin")),
        ("wrong key", paid(1, key="paid")),
        ("repeated try", lambda h: h.payments.append(payment("undone", 1, "declined"))),
        ("new key without a decline", paid(0, outcome="pending")),
        ("new key without a decline", paid(0, told_at=21)),
        ("new key without a decline", lambda h: h.payments.pop(0)),
        ("try after the last", paid(0, final=True)),
        ("try after the last", try_a_fourth_time),
        ("early try", paid(0, told_at=19.5)),
        ("try after a cancel", lambda h: h.cancels.update(paid=19)),
        ("try after a deletion", lambda h: h.deletions.update(paid=11.5)),
        ("silence taken for a no", paid(2, told_at=math.inf)),
        ("wrong outcome", paid(1, outcome="declined")),
        ("wrong outcome", paid(1, outcome="reversed")),
        ("wrong outcome", paid(3, outcome="applied")),
        ("wrong outcome", paid(2, final=False)),
        ("wrong outcome", ends("paid", "failed")),
        ("wrong outcome", ends("undone", "cancelled")),
        ("needless review", ends("paid", "needs_review")),
        ("stuck", ends("paid", "waiting")),
        ("stuck", lambda h: h.runs.clear()),
        ("step ran twice", lambda h: h.effects.append(h.effects[-1])),
        ("step ran twice", lambda h: h.effects.insert(0, h.effects[0])),
        ("undo out of order", swap_undos),
        ("undo out of order", lambda h: h.effects.pop(2)),
        ("undo in doubt", paid(2, told_at=12.5)),
        ("undo in doubt", paid(2, outcome="applied")),
        ("not undone", lambda h: h.effects.pop()),
        ("missing result", lambda h: h.responses.update(returned={"success": True})),
        ("missing result", lambda h: h.responses.clear()),
        ("missing event", lambda h: h.events[2].update(type="run.waiting")),
        ("missing event", lambda h: h.events.pop(1)),
        ("missing event", lambda h: h.events.pop()),
        ("extra event", lambda h: h.events[1].update(type="run.declined")),
        ("refused request", lambda h: h.refusals.append("a report got 409")),
    ],
)
def test_a_bad_history_is_caught(kind, spoil):
    ledger = good()
    spoil(ledger)
    assert kind in kinds(ledger)
