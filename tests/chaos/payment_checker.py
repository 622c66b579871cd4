"""The checker's part for payments that wait, are declined, are reversed or are undone."""

import math
from collections import defaultdict
from itertools import pairwise

from tests.chaos.ledger import RETRY_AFTER, TRIES

# For each state in which a run may rest: the payments that it may have besides declined ones.
STANDING = {"done": ["applied"], "reversed": ["reversed"], "failed": [], "cancelled": [], "needs_review": None}
SUCCESS = {"done": True, "needs_review": None}


def check_payments(ledger):
    payments, effects, events = defaultdict(list), defaultdict(list), defaultdict(dict)
    for payment in ledger.payments:
        payments[payment.order].append(payment)
    for effect in ledger.effects:
        effects[effect.order].append(effect)
    for event in ledger.events:
        events[event["subject"]][event["data"]["sequence"]] = event
    yield from (f"refused request: {refusal}" for refusal in ledger.refusals)
    for order, story in ledger.orders.items():
        own, run, name = payments[order], ledger.runs.get(order), f"{order} ({story})"
        found = [*_check_tries(ledger, order, own), *_check_undos(effects[order], own)]
        if run is None or run["state"] not in STANDING:
            found.append(f"stuck: is {run['state'] if run else 'not seen at rest'}")
        else:
            name += f", run {run['id']} with the error {run['error']!r},"
            found += [*_check_ending(ledger, order, run, own), *_check_effects(run["state"], effects[order])]
            if order in ledger.records:
                found += _check_response(run["state"], ledger.responses.get(order))
            else:
                found += _check_events(run, own, events[run["id"]])
        yield from (problem.replace(": ", f": {name} ", 1) for problem in found)


def _check_tries(ledger, order, own):
    if (charges := sum(one.outcome in ("applied", "reversed") for one in own)) > 1:
        yield f"double charge: was charged {charges} times"
    if len({one.run_id for one in own}) > 1:
        yield f"doubled run: ran as {sorted({one.run_id for one in own})}"
    for before, one in pairwise([None, *own]):
        if one.key != (one.run_id if one.number == 1 else f"{one.run_id}.{one.number}"):
            yield f"wrong key: had {one.key} in try {one.number}"
        if one.claimed_at > ledger.cancels.get(order, math.inf):
            yield f"try after a cancel: made try {one.number}"
        if before and before.key == one.key:
            yield f"repeated try: sent try {one.number} again, though the provider had taken it"
        elif one.number != (before.number + 1 if before else 1) or (before and not _was_declined(before, one.at)):
            yield f"new key without a decline: made try {one.number}"
        elif before:
            yield from _check_later_try(before, one, ledger.deletions.get(order, math.inf))


def _check_later_try(before, one, deleted_at):
    due_at = before.told_at + RETRY_AFTER
    if before.final or one.number > TRIES:
        yield f"try after the last: made try {one.number}"
    if one.at < due_at:
        yield f"early try: made try {one.number} {due_at - one.at:.3f} s too soon"
    # A try that was already due may have been let go.
    if deleted_at < due_at:
        yield f"try after a deletion: made try {one.number}"


def _was_declined(payment, by):
    return payment.outcome == "declined" and payment.told_at < by


def _check_ending(ledger, order, run, own):
    state, latest = run["state"], next((one for one in own if one.number == run["try"]), None)
    standing = [one.outcome for one in own if one.outcome != "declined"]
    if state == "needs_review":
        # A handler may also have been cut short in another step, or in an undo.
        if latest and latest.is_acknowledged and order not in ledger.with_steps and not _is_doubted_decline(run):
            yield f"needless review: is in review, though try {latest.number} was reported {latest.outcome}"
    elif state in ("failed", "cancelled") and any(one.told_at == math.inf for one in own):
        yield f"silence taken for a no: is {state}, and the provider never said how a try ended"
    elif standing != STANDING[state]:
        yield f"wrong outcome: is {state}, and the ledger has {standing}"
    elif state == "cancelled" and order not in ledger.cancels | ledger.deletions:
        yield "wrong outcome: is cancelled, and nobody stopped it"
    elif state == "failed" and latest and not latest.final and latest.number < TRIES:
        yield f"wrong outcome: has failed after try {latest.number}, with tries left"


def _is_doubted_decline(run):
    """After a try was sent twice, only the check can confirm its decline, and every check may time out."""
    return (run["error"] or "").startswith("declined; last check: ") and run["attempt"] > run["try"]


def _check_undos(effects, own):
    done, undone = ([one.step for one in effects if one.is_undo == is_undo] for is_undo in (False, True))
    if len(set(done)) < len(done) or len(set(undone)) < len(undone):
        yield f"step ran twice: did {done}, and undid {undone}"
    elif undone != done[::-1][: len(undone)]:
        yield f"undo out of order: did {done}, and undid {undone}"
    if any(not _was_declined(one, effect.at) for effect in effects if effect.is_undo for one in own):
        yield "undo in doubt: was undone while a charge stood or was in doubt"


def _check_effects(state, effects):
    undone = sum(one.is_undo for one in effects)
    if state in ("failed", "cancelled") and 2 * undone != len(effects):
        yield f"not undone: is {state} with {undone} of {len(effects) - undone} steps undone"


def _check_response(state, response):
    """A summary may lag behind its runs, so this is a fault only if it lasts."""
    shown = response and (response["success"], bool(response.get("duely_reversed")))
    if shown != (SUCCESS.get(state, False), state == "reversed"):
        yield f"missing result: is {state}, and its summary has {response}"


def _check_events(run, own, events):
    told = [events[sequence] for sequence in sorted(events)]
    declines = [event["data"]["try"] for event in told if event["type"] == "run.declined"]
    if sorted(events) != list(range(1, len(told) + 1)) or not told or told[-1]["type"] != f"run.{run['state']}":
        yield f"missing event: is {run['state']} after {[event['type'] for event in told]}"
    declined = {one.number for one in own if _was_declined(one, math.inf)}
    # Duely may not have heard of the latest.
    for number in declined - {*declines, *([run["try"]] if run["state"] == "needs_review" else [])}:
        yield f"missing event: has no run.declined for try {number}"
    if len(set(declines)) < len(declines) or set(declines) - declined:
        yield f"extra event: has run.declined for the tries {declines}"
