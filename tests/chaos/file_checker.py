"""The checker's part for batches and their rows."""

from collections import defaultdict

CHARGES = {True: {1}, False: {0}, None: {0, 1}}


def check_files(history, told, charges):
    """`told` has the types of each batch's events, in order."""
    yield from _check_batches(history, told)
    yield from _check_record_events(history)
    yield from _check_holds(history, told)
    yield from _check_rows(history, charges)


def is_of_a_record(event):
    return event["type"].startswith("run.") and bool(event["data"].get("batch_id"))


def _check_batches(history, told):
    for batch, records in history.files.items():
        summary, state = history.summaries.get(batch), history.states.get(batch)
        if summary is None:
            yield f"stuck: batch {batch} has no summary"
            continue
        if state not in history.endings.get(batch, {"done"}):
            yield f"wrong ending: batch {batch} is {state}"
        if f"batch.{state}" not in told[batch]:
            yield f"missing event: batch {batch} has only {told[batch]}"
        if [line["request"] for line in summary] != records:
            yield f"wrong summary: batch {batch} does not hold its records, once, in order and as sent"
        if any("duely_record" in line and line["response"]["success"] is not False for line in summary):
            yield f"wrong summary: batch {batch} names a row that did not fail, as if it could run again"
    for twins in history.twins:
        states = [history.states.get(batch) for batch in twins]
        if all(states) and sorted(states) != ["done", "failed"]:
            yield f"wrong ending: batches {twins} have the same file, and are {states}"


def _check_record_events(history):
    """A batch's first failure has an event, as has its first record in doubt. A redrive or a restore starts afresh."""
    ids = defaultdict(set)
    for event in filter(is_of_a_record, history.events):
        ids[event["data"]["batch_id"], event["type"]].add(event["id"])
    for batch, summary in history.summaries.items():
        responses = [line["response"] for line in summary if not _is_left_out(line)]
        for type, success in (("run.failed", False), ("run.needs_review", None)):
            if len(ids[batch, type]) > 1 + history.redrives[batch] + history.met_the_restore(batch):
                yield f"extra event: batch {batch} has {len(ids[batch, type])} of {type}"
            # An earlier release may have had the result, and what a stop fails has no event.
            is_due = not history.upgrades and history.states[batch] == "done"
            if is_due and not ids[batch, type] and any(one["success"] is success for one in responses):
                yield f"missing event: batch {batch} has no {type}"


def _check_holds(history, told):
    approval_of = {row["order"]: at for batch, at in history.approvals.items() for row in history.files[batch]}
    for call in history.calls:
        if call.at < approval_of.get(call.order, 0):
            yield f"called while held: {call.order} came before any approval of its file"
    for batch in history.approvals:
        if "batch.held" not in told[batch]:
            yield f"missing event: batch {batch} was held, and has only {told[batch]}"
        if told[batch].count("batch.started") > 1:
            yield f"started twice: batch {batch} went {told[batch]}"


def _check_rows(history, charges):
    """A row may be in several files. It is judged by all their summaries together."""
    verdicts, unfinished, last_call = defaultdict(list), set(), {}
    for batch, records in history.files.items():
        if batch not in history.summaries:
            unfinished.update(record["order"] for record in records)
        for line in history.summaries.get(batch, ()):
            verdicts[line["request"]["order"]].append(line["response"]["success"])
    for call in history.calls:
        last_call[call.order] = max(call.at, last_call.get(call.order, 0))
    for order in verdicts.keys() - unfinished:
        standing = [success for success in verdicts[order] if success is not False]
        success = standing[0] if standing else False
        if len(standing) > 1:
            yield f"doubled row: {order} has succeeded or is in doubt in {len(standing)} batches"
        elif charges[order] not in CHARGES[success]:
            yield f"wrong summary: {order} says success {success} with {charges[order]} charges"
        elif not standing and order in history.owed and last_call.get(order, -1) < history.owed[order]:
            yield f"lost row: {order} was to run, and the shop was not called for it"


def _is_left_out(line):
    return str(line["response"].get("message")).startswith("Left out")
