"""The checker is shown to fail, on histories that are known to be bad."""

import math
from collections import Counter

import pytest

from tests.chaos.checker import check
from tests.chaos.history import MISSED_AFTER, Call, Cycle, History, Order, Outage, Recorded, Signed, Upgrade, cycle_of

NOMINAL, AT = "2027-01-01T00:00:00Z", 1798761600
ORDER = f"schedule@{AT}"
RECORDS = [{"order": "first"}, {"order": "second"}]
REFUSAL = "duely: a later release of Duely has migrated it"


def event(subject, sequence, type, **data):
    data = {"sequence": sequence, **data}
    return {"id": f"{subject}-{sequence}", "subject": subject, "type": type, "time": NOMINAL, "data": data}


def run_event(sequence, state, run="run"):
    return event(run, sequence, f"run.{state}", run_id=run, schedule_id="schedule", nominal_at=NOMINAL)


def record_event(batch, state, run="b"):
    return event(run, 3, f"run.{state}", run_id=run, batch_id=batch)


def good():
    return History(
        orders={ORDER: Order(AT)},
        files={"batch": RECORDS},
        calls=[Call(ORDER, "run", 1, AT + 1), Call("first", "a", 1, AT), Call("second", "b", 1, AT)],
        charges=[ORDER, "first"],
        events=[
            event("batch", 1, "batch.started"),
            event("batch", 2, "batch.done"),
            record_event("batch", "failed"),
            *(run_event(n, state) for n, state in enumerate(["scheduled", "started", "done"], 1)),
        ],
        summaries={"batch": [{"request": r, "response": {"success": r["order"] == "first"}} for r in RECORDS]},
        states={"batch": "done"},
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
        ("missing event", lambda h: h.events.pop(4)),
        ("missing event", lambda h: h.events.pop(2)),
        ("extra event", lambda h: h.events.append(record_event("batch", "failed", "another"))),
        ("wrong ending", lambda h: h.states.update(batch="failed")),
        ("wrong summary", lambda h: h.summaries["batch"][0].update(duely_record="batch/1")),
        ("missing event", lambda h: h.events.pop(1)),
        ("changed event", lambda h: h.events.append(run_event(2, "started") | {"id": "other"})),
        ("moved after rest", lambda h: h.events.append(run_event(4, "done"))),
        ("new state", lambda h: h.events[-2].update(type="run.waiting")),
        ("stuck", lambda h: h.events.pop()),
        ("stuck", lambda h: h.orders.update({"one-off": Order(AT, "never heard of")})),
        ("stuck", lambda h: h.summaries.clear()),
        ("wrong summary", lambda h: h.summaries["batch"].reverse()),
        ("wrong summary", lambda h: h.summaries["batch"].pop()),
        ("wrong summary", lambda h: h.charges.append("second")),
        ("wrong summary", lambda h: h.charges.remove("first")),
        ("fault never fired", lambda h: h.fired_faults.subtract(kill=1)),
        ("fault never fired", lambda h: h.note_fault("kill migrator runner", fired=False)),
        ("missed", lambda h: h.events.append(event("schedule", 1, "schedule.missed"))),
    ],
)
def test_a_bad_history_is_caught(kind, spoil):
    history = good()
    spoil(history)
    assert kind in [problem.partition(":")[0] for problem in check(history)]


LEFT_OUT = {"success": False, "message": "Left out: it repeats a record that has run, or is waiting to run."}


def clerked():
    """A held file that was approved, a copy that was refused, and a copy that ran the row which had failed."""
    refused = {"success": False}
    responses = {
        "held": [{"success": True}, refused],
        "copy": [refused, refused],
        "again": [LEFT_OUT, {"success": True}],
    }
    told = {"held": ["held", "started", "done"], "copy": ["failed"], "again": ["started", "done"]}
    return History(
        files=dict.fromkeys(responses, RECORDS),
        endings={"held": {"done", "failed"}, "copy": {"done", "failed"}},
        approvals={"held": AT},
        twins=[["held", "copy"]],
        chances=Counter(first=3, second=3),
        owed={"first": 0, "second": AT + 5},
        calls=[Call("first", "a", 1, AT + 1), Call("second", "b", 1, AT + 1), Call("second", "c", 1, AT + 6)],
        charges=["first", "second"],
        events=[
            record_event("held", "failed"),
            *(event(batch, n, f"batch.{type}") for batch, own in told.items() for n, type in enumerate(own, 1)),
        ],
        summaries={
            batch: [{"request": record, "response": response} for record, response in zip(RECORDS, own, strict=True)]
            for batch, own in responses.items()
        },
        states={batch: own[-1] for batch, own in told.items()},
    )


def answer(history, batch, index, response):
    history.summaries[batch][index]["response"] = response


def pay_the_copy_too(history):
    history.calls.append(Call("first", "d", 1, AT + 6))
    history.charges.append("first")


def leave_out_the_refused_row(history):
    answer(history, "again", 1, LEFT_OUT)
    del history.calls[2], history.charges[1]


def leave_out_a_row_everywhere(history):
    answer(history, "held", 0, LEFT_OUT)
    del history.calls[0], history.charges[0]


def run_a_row_that_is_in_doubt(history):
    answer(history, "held", 1, {"success": None})
    history.events.append(record_event("held", "needs_review"))


def let_the_copy_run(history):
    history.states["copy"] = "done"
    history.events += [event("copy", 2, "batch.done"), record_event("copy", "failed", "d")]


def test_good_files_pass_even_with_a_row_that_the_shop_refused_each_time():
    history = clerked()
    assert check(history) == []
    answer(history, "again", 1, {"success": False})
    history.events.append(record_event("again", "failed", "c"))
    history.charges.remove("second")
    assert check(history) == []


@pytest.mark.parametrize(
    ("kinds", "spoil"),
    [
        ({"double charge", "wrong summary"}, pay_the_copy_too),
        ({"doubled row"}, run_a_row_that_is_in_doubt),
        ({"doubled run"}, lambda h: h.chances.update(second=-2)),
        ({"called while held"}, lambda h: h.approvals.update(held=AT + 1.001)),
        ({"called while held"}, lambda h: h.approvals.update(held=math.inf)),
        ({"started twice"}, lambda h: h.events.append(event("held", 4, "batch.started"))),
        ({"lost row"}, leave_out_the_refused_row),
        ({"lost row"}, leave_out_a_row_everywhere),
        ({"wrong ending"}, let_the_copy_run),
        ({"missing event"}, lambda h: h.events[1].update(type="batch.received")),
    ],
)
def test_a_bad_file_is_caught(kinds, spoil):
    history = clerked()
    spoil(history)
    assert {problem.partition(":")[0] for problem in check(history)} == kinds


TODAY, TOMORROW, SKIPPED, LAST = "daily@2027-01-01", "daily@2027-01-02", f"often@{AT}", f"often@{AT + 1}"
DAILY = {"schedule_id": "daily", "external_id": "daily Etc/GMT-12 one", "nominal_at": NOMINAL}


def edited():
    """A daily order that ran, and a deleted schedule with one skip and a cycle that the deletion may have beaten."""
    states = enumerate(["scheduled", "started", "done"], 1)
    return History(
        cycles={
            TODAY: Cycle(AT, {"run", "paused"}, {1}, then=TOMORROW),
            SKIPPED: Cycle(AT, {"override"}, {1}),
            LAST: Cycle(AT + 1, {"run", "cancelled", "none"}, {1, 2}),
        },
        recorded={"daily": [Recorded(TODAY, "run")], "often": [Recorded(SKIPPED, None, "override")]},
        next_cycles={TOMORROW},
        calls=[Call(TODAY, "run", 1, AT + 1, 1)],
        charges=[TODAY],
        events=[event("run", n, f"run.{state}", run_id="run", **DAILY) for n, state in states],
    )


def cancel_the_order(history):
    history.events[-1].update(type="run.cancelled")
    history.charges.clear()


def order_again_later(history):
    later = cycle_of(DAILY | {"nominal_at": "2027-01-01T06:00:00Z"})
    history.calls.append(Call(later, "second", 1, AT + 6 * 3600, 1))


def lose_the_order(history):
    del history.recorded["daily"], history.calls[:], history.charges[:], history.events[:]


def test_good_edits_pass_even_with_a_run_that_a_deletion_cancelled():
    history = edited()
    assert check(history) == []
    cancel_the_order(history)
    history.cycles[TODAY].fates.add("cancelled")
    assert check(history) == []


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("doubled run", order_again_later),
        ("doubled run", lambda h: h.recorded.update(daily=[Recorded(TODAY, "not the one that the shop saw")])),
        ("doubled run", lambda h: h.calls.append(Call(f"often@{AT + 2}", "after the deletion", 1, AT + 2, 1))),
        ("doubled cycle", lambda h: h.recorded["daily"].append(Recorded(TODAY, None, "paused"))),
        ("missing cycle", lose_the_order),
        ("missing cycle", lambda h: h.recorded["often"].clear()),
        ("missing cycle", lambda h: h.calls.append(Call(LAST, "unrecorded", 1, AT + 1, 1))),
        ("extra cycle", lambda h: h.recorded["daily"].append(Recorded(TOMORROW, None, "paused"))),
        ("wrong fate", lambda h: h.cycles[TODAY].fates.remove("run")),
        ("wrong fate", lambda h: h.recorded["often"].append(Recorded(LAST, None, "missed"))),
        ("skip that ran", lambda h: h.calls.append(Call(SKIPPED, "skipped", 1, AT, 1))),
        ("wrong next cycle", lambda h: setattr(h, "next_cycles", {TODAY})),
        ("wrong payload", lambda h: h.calls.append(Call(TODAY, "run", 2, AT + 2, 2))),
        ("early run", lambda h: h.calls.append(Call(TODAY, "run", 2, AT - 1, 1))),
        ("stuck", lambda h: h.recorded["often"].append(Recorded(LAST, "never heard of"))),
        ("wrong outcome", lambda h: h.charges.clear()),
        ("wrong outcome", cancel_the_order),
    ],
)
def test_a_bad_edit_is_caught(kind, spoil):
    history = edited()
    spoil(history)
    assert kind in [problem.partition(":")[0] for problem in check(history)]


def troubled(struck=12):
    """An outage of 3 s at a concurrency of 5, a router that gave up on the order, and a new secret."""
    history, rows = good(), [{"order": f"row-{n}"} for n in range(40)]
    history.outage = Outage("job", 5, "rows", AT, AT + 3, {row["order"] for row in rows[:struck]})
    history.files["rows"], history.states["rows"] = rows, "done"
    history.summaries["rows"] = [
        {"request": row, "response": {"success": None if n < struck else True}} for n, row in enumerate(rows)
    ]
    history.charges += [row["order"] for row in rows[struck:]]
    history.events += [event("rows", 1, "batch.done"), record_event("rows", "needs_review", "c")]
    history.events += [event("job", 1, "job.down"), event("job", 2, "job.up")]
    history.given_up, history.checks = {"run": AT + 4}, [("run", AT + 4)]
    history.rotated_by, history.signed = AT, [Signed("a", AT, {"old"}), Signed("b", AT + 1, {"old", "new"})]
    return history


def end_the_last_rows(history, count, success):
    for line in history.summaries["rows"][-count:]:
        line["response"]["success"] = success
        history.charges.remove(line["request"]["order"])
    history.events.append(record_event("rows", "failed", "d"))


def call_again(history, times, turned_away):
    history.calls += [Call(ORDER, "run", 10 + n, AT + 2) for n in range(times)]
    history.turned_away["run"] = turned_away


def test_good_troubles_pass_even_with_attempts_that_a_breaker_did_not_count():
    history = troubled()
    history.events.reverse()
    call_again(history, 7, turned_away=2)
    assert check(history) == []


@pytest.mark.parametrize(
    ("struck", "lapses", "kinds"),
    [
        (13, [], ["costly outage"]),
        (13, [(AT - 9, AT - 1), (AT + 4, AT + 9)], ["costly outage"]),
        (17, [(AT - 1, AT + 1)], []),
        (18, [(AT - 1, AT + 1)], ["costly outage"]),
    ],
)
def test_an_outage_may_cost_more_only_for_a_fault_that_fell_within_it(struck, lapses, kinds):
    history = troubled(struck)
    history.lapses = lapses
    assert [problem.partition(":")[0] for problem in check(history)] == kinds


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("out of turn", lambda h: h.events.extend(event("job", n, "job.up") for n in (3, 4))),
        ("out of turn", lambda h: h.events.extend(event("other", n, "job.down") for n in (1, 2))),
        ("missing event", lambda h: h.events.pop()),
        ("missing event", lambda h: (h.events.pop(), h.events.pop())),
        ("stuck", lambda h: h.summaries.pop("rows")),
        ("not resumed", lambda h: end_the_last_rows(h, 1, False)),
        ("not resumed", lambda h: end_the_last_rows(h, 6, None)),
        ("early check", lambda h: h.checks.append(("run", AT + 3.999))),
        ("bad signature", lambda h: h.signed.append(Signed("c", AT - 1, set()))),
        ("bad signature", lambda h: h.signed.append(Signed("c", AT + 1, {"old"}))),
        ("bad signature", lambda h: h.signed.append(Signed("c", AT + 1, {"new"}))),
        ("too many attempts", lambda h: call_again(h, 7, turned_away=1)),
    ],
)
def test_a_bad_trouble_is_caught(kind, spoil):
    history = troubled()
    spoil(history)
    assert [problem.partition(":")[0] for problem in check(history)] == [kind]


def upgraded():
    history = good()
    history.answered = {ORDER, "first", "second"}
    history.upgrades["scheduler"] = Upgrade(True, False, [0, 0], MISSED_AFTER + 1, 2, REFUSAL)
    return history


def seen(**changes):
    return lambda history: history.upgrades.update(scheduler=history.upgrades["scheduler"]._replace(**changes))


def review_the_run(history):
    history.events[-1].update(type="run.needs_review")


def review_a_record(history):
    history.summaries["batch"][0]["response"]["success"] = None


def review_with_no_call(history):
    review_the_run(history)
    history.answered.remove(ORDER)
    del history.calls[0], history.charges[0]


def test_a_good_upgrade_passes_even_with_bad_calls_in_review():
    history = upgraded()
    assert check(history) == []
    review_the_run(history)
    review_a_record(history)
    history.answered -= {ORDER, "first"}
    assert check(history) == []


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("needless review", review_the_run),
        ("needless review", review_a_record),
        ("needless review", review_with_no_call),
        ("no wait", seen(overlapped=True)),
        ("silent wait", seen(said_it_waits=False)),
        ("unclean stop", seen(old_statuses=[0, 1])),
        ("no refusal", seen(return_status=None)),
        ("no refusal", seen(return_status=0)),
        ("no refusal", seen(return_output="duely: cannot listen")),
        ("no refusal", seen(return_output=f"Traceback (most recent call last):\n{REFUSAL}")),
        ("short pause", seen(pause=MISSED_AFTER)),
    ],
)
def test_a_bad_upgrade_is_caught(kind, spoil):
    history = upgraded()
    spoil(history)
    assert [problem.partition(":")[0] for problem in check(history)] == [kind]
