"""Finds every broken promise in a history. It never looks at Duely's tables or logs."""

import math
from collections import Counter, defaultdict
from datetime import datetime

from duely_platform.recovery.findings import LOWEST_FLOOR
from tests.chaos.file_checker import check_files, is_of_a_record
from tests.chaos.history import MAX_ATTEMPTS, MISSED_AFTER, cycle_of
from tests.chaos.payment_checker import check_payments
from tests.chaos.restore_checker import check_restore
from tests.chaos.trouble_checker import check_troubles

# Nobody resolves or retries anything in a fault run, so nothing may follow these.
AT_REST = {"run.done", "run.failed", "run.needs_review", "run.cancelled"}
OF_WAITS = {"run.waiting", "run.declined", "run.reversed"}
CHARGES = {"run.done": {1}, "run.failed": {0}, "run.cancelled": {0}}


def check(history):
    """A list of faults, each starting with its kind."""
    events, charges = _by_subject(history), Counter(history.charges)
    return [
        *(f"double charge: {order} was charged {count} times" for order, count in charges.items() if count > 1),
        *_check_runs(history, events, charges),
        *_check_attempts(history),
        *_check_events(events, bool(history.restore)),
        *check_restore(history),
        *_check_nothing_waits(history),
        *check_troubles(history),
        *check_payments(history.ledger),
        *check_files(history, {batch: _types(events[batch]) for batch in history.files}, charges),
        *_check_upgrades(history),
        # Without an upgrade, the faults include those that rightly leave a good call in doubt.
        *(_check_reviews(history) if history.upgrades else ()),
        *(f"fault never fired: {fault}" for fault in history.planned_faults - history.fired_faults),
    ]


def _by_subject(history):
    events = defaultdict(lambda: defaultdict(set))
    for event in history.events:
        # A record's run has at most one event, so there is no sequence to check.
        if not is_of_a_record(event):
            events[event["subject"]][event["data"]["sequence"]].add((event["type"], event["id"]))
    return events


def _types(own):
    return [min(own[sequence])[0] for sequence in sorted(own)]


def _check_runs(history, events, charges):
    runs = defaultdict(set, {name: {order.run_id} for name, order in history.orders.items() if order.run_id})
    acknowledged = {order.run_id for order in history.orders.values()}
    seen = [(call.order, call.run_id, call.at) for call in history.calls]
    for event in history.events:
        data, at = event["data"], datetime.fromisoformat(event["time"]).timestamp()
        if "run_id" in data and "schedule_id" in data:
            seen.append((cycle_of(data), data["run_id"], at))
        elif event["type"] == "run.scheduled" and data["run_id"] not in acknowledged:
            yield f"doubled run: nobody was told of the one-off {data['run_id']}"
    known = history.orders | history.cycles
    for name, run_id, at in seen:
        runs[name].add(run_id)
        if name in known and at < known[name].not_before:
            yield f"early run: {name} by {known[name].not_before - at:.3f} s"
    recorded = [entry for entries in history.recorded.values() for entry in entries]
    yield from _check_cycles(history, recorded, set(runs))
    ran = [entry for entry in recorded if entry.run_id]
    for entry in ran:
        runs[entry.cycle].add(entry.run_id)

    records = {record["order"] for file in history.files.values() for record in file}
    for name, ids in runs.items():
        if len(ids) > history.chances.get(name, 1) or not (name in known or name in records or name in history.chances):
            yield f"doubled run: {name} ran as {sorted(ids)}"

    lost = history.lost_orders
    for name in [*(name for name in history.orders if name not in lost), *(entry.cycle for entry in ran)]:
        told = _types(events[min(runs[name])]) if runs[name] else []
        if not runs[name]:
            yield f"missing run: {name}"
        elif not told or told[-1] not in AT_REST:
            yield f"stuck: {name}, run {min(runs[name])}, after {told}"
        elif charges[name] not in CHARGES.get(told[-1], {charges[name]}):
            yield f"wrong outcome: {name} is {told[-1]} with {charges[name]} charges"
        elif told[-1] == "run.cancelled" and not (name in history.cycles and "cancelled" in history.cycles[name].fates):
            yield f"wrong outcome: {name} was cancelled, and nobody deleted its schedule"


def _check_attempts(history):
    """Under a breaker, a 429 spends none. Nor does an unsent probe, which leaves a gap in the attempts' numbers.

    A restore forgets attempts, so those after its resume are counted apart.
    """
    resumed_at = history.restore.resumed_at if history.restore else math.inf
    yield from _check_numbers(history, [call for call in history.calls if call.at < resumed_at])
    yield from _check_numbers(history, [call for call in history.calls if call.at >= resumed_at])


def _check_numbers(history, calls):
    for (run_id, attempt), count in Counter((call.run_id, call.attempt) for call in calls).items():
        if count > 1 or (attempt > MAX_ATTEMPTS and run_id not in history.turned_away):
            yield f"too many attempts: {run_id} made attempt {attempt} {count} times"
    for run_id, count in Counter(call.run_id for call in calls).items():
        if count - history.turned_away.get(run_id, 0) > MAX_ATTEMPTS:
            yield f"too many attempts: {run_id} made {count} calls"


def _check_cycles(history, recorded, seen):
    """Each has one run or one recorded skip. `seen` are those of which the shop or the receiver saw a run."""
    fates = defaultdict(list)
    for entry in recorded:
        fates[entry.cycle].append(entry.reason or "run")
    for name in fates.keys() - history.cycles.keys():
        yield f"extra cycle: {name} is recorded as {fates[name]}"
    for name, cycle in history.cycles.items():
        if not fates[name]:
            if name in seen or "none" not in cycle.fates:
                yield f"missing cycle: {name} has no run and no skip in its schedule's history"
        elif len(fates[name]) > 1:
            yield f"doubled cycle: {name} is recorded as {fates[name]}"
        elif fates[name][0] not in cycle.fates:
            yield f"wrong fate: {name} is recorded as {fates[name][0]}, not as one of {sorted(cycle.fates)}"
        elif name in seen and fates[name] != ["run"]:
            yield f"skip that ran: {name} is recorded as {fates[name][0]}"
        elif cycle.then and cycle.then not in history.next_cycles:
            yield f"wrong next cycle: {name} is settled, and {cycle.then} is not next"
    for call in history.calls:
        if call.order in history.cycles and call.price not in history.cycles[call.order].prices:
            yield f"wrong payload: {call.order} came with the price {call.price}"


def _check_events(events, is_restored):
    """After a restore the sequences jump, once. A run that was in review may then be checked, or announced, again."""
    for subject, own in events.items():
        later = {sequence: own[sequence] for sequence in own if is_restored and sequence >= LOWEST_FLOOR}
        earlier = {sequence: own[sequence] for sequence in own.keys() - later.keys()}
        if max(earlier, default=0) != len(earlier) or 0 in earlier or (later and max(later) - min(later) >= len(later)):
            yield f"missing event: {subject} has only {sorted(own)}"
        if any(len(versions) > 1 for versions in own.values()):
            yield f"changed event: {subject} has two events with one sequence"
        if "schedule.missed" in _types(own):
            yield f"missed: schedule {subject} skipped what fell due"
        told = _types(own)
        if later and _types(earlier)[-1:] == ["run.needs_review"]:
            del told[len(earlier) - 1]
        if AT_REST & set(told[:-1]):
            yield f"moved after rest: {subject} went {_types(own)}"


def _check_nothing_waits(history):
    """None of the first partner's jobs has `wait` or `declines`. Its handler does raise `Declined`."""
    for run_id, type, job in sorted({(e["subject"], e["type"], e["data"].get("job") or "") for e in history.events}):
        if type in OF_WAITS and (type, job) != ("run.declined", "steps"):
            yield f"new state: {run_id} had {type}, though its job neither waits nor declines"


def _check_upgrades(history):
    for service, seen in history.upgrades.items():
        if seen.overlapped:
            yield f"no wait: the {service} began to migrate while its old release was serving"
        if not seen.said_it_waits:
            yield f"silent wait: the {service} never said that it waits for its old release"
        if any(seen.old_statuses):
            yield f"unclean stop: the old {service} answered SIGTERM with {seen.old_statuses}"
        if not seen.return_status or "later release" not in seen.return_output or "Traceback" in seen.return_output:
            yield f"no refusal: the old {service} gave status {seen.return_status} and {seen.return_output[-200:]!r}"
        if service == "scheduler" and seen.pause <= MISSED_AFTER:
            yield f"short pause: nothing could be missed in the scheduler's {seen.pause:.1f} s"


def _check_reviews(history):
    order_of = {call.run_id: call.order for call in history.calls}
    runs = {event["subject"] for event in history.events if event["type"] == "run.needs_review"}
    lines = [line for summary in history.summaries.values() for line in summary]
    records = {line["request"]["order"] for line in lines if line["response"]["success"] is None}
    called = set(order_of.values())
    for name in sorted({order_of.get(run_id, run_id) for run_id in runs} | records):
        if name in history.answered:
            yield f"needless review: the shop answered {name} properly and in time"
        elif name not in called:
            yield f"needless review: the shop was never called for {name}"
