"""What a run becomes as a worker starts a call, and when that call has ended."""

from datetime import datetime, timedelta

from msgspec import structs

from duely_runner.policy.results import refusal
from duely_runner.policy.run import Outcome, Rules, Run, unpack_rules
from duely_runner.policy.settle import paths
from duely_runner.policy.settle.paths import give_up, joined


def instead_of_starting(run: Run, rules: Rules, job_deleted: bool, now: datetime) -> Run | None:
    """The run's next state if it may not be called after all, or None if the call may go ahead."""
    earlier = unpack_rules(run.rules) if run.rules else rules
    if run.state == "reconciling":
        why_not = paths.why_no_check(run, rules)
        return paths.review(run, joined(run.error, why_not), now) if why_not else None
    if job_deleted or run.cancelling:
        return give_up(run, "cancelled", "its job was deleted" if job_deleted else "cancelled", now)
    if run.forgotten and (ask_from := run.steps.ask_from) and ask_from > now:
        return run.but(ready_at=ask_from)
    # An order that was paid in time is carried through, however long the payment took to settle.
    if rules.is_expired(run.due_at, now) and not (rules.wait and run.steps.phase == "answered"):
        return give_up(run, "skipped" if run.state == "scheduled" else "failed", joined(run.error, "expired"), now)
    if run.try_end == "declined" and rules.delay_after_decline(run.try_number) is None:
        return give_up(run, "failed", joined(run.error, "its job no longer allows another try"), now)
    if run.try_end == "declined" and run.wait_ends_at and run.wait_ends_at < now:
        return run.to("retrying", now, wake_at=run.ready_at)
    if run.may_have_effect and (earlier.url, earlier.handler) != (rules.url, rules.handler):
        return give_up(run, "failed", joined(run.error, paths.ELSEWHERE), now)
    if run.unsettled and not rules.idempotent:
        return paths.review(run, joined(run.error, "the job is no longer idempotent"), now)
    return None


def start(run: Run, packed_rules: bytes, now: datetime, timeout: timedelta, lease: timedelta) -> Run:
    """The run once a worker has claimed its next attempt or check."""
    checking = run.state == "reconciling"
    if checking and run.rules:
        # Where the attempt went is remembered for as long as it is in doubt.
        called, rules = unpack_rules(run.rules), unpack_rules(packed_rules)
        own_check = rules.reconcile_url if rules.url == called.url else called.reconcile_url
        packed_rules = structs.replace(rules, url=called.url, reconcile_url=own_check).pack()
    elif run.attempt or run.rules:
        run = _before_later_attempt(run, unpack_rules(packed_rules))
    return run.but(
        state="reconciling" if checking else "started",
        lease_token=run.lease_token + 1,
        attempt=run.attempt + (not checking),
        checks=run.checks + checking,
        refused=run.refused and checking,
        ready_at=None,
        lease_until=now + lease,
        claimed_at=now,
        # An earlier call that is in doubt keeps its deadline, though the timeout has been shortened since.
        deadline=max(now + timeout, run.deadline or now),
        started_at=run.started_at or now,
        rules=packed_rules,
    )


def _before_later_attempt(run: Run, rules: Rules) -> Run:
    if run.try_end:
        # A restore may have forgotten that this very try was made.
        doubted = run.forgotten and run.unsettled
        run = run.but(try_number=run.try_number + 1, try_end=None, doubted=doubted, attempt_base=run.attempt)
    # It starts without steps, since the job may have been pointed at a handler that uses none.
    goes_on = run.steps.phase == "answered" and run.rules and unpack_rules(run.rules).handler == rules.handler
    return run.with_steps(run.steps if goes_on else run.steps.in_phase("unused")).but(
        wait_ends_at=None, resent=run.doubted
    )


def after_attempt(run: Run, rules: Rules, outcome: Outcome, now: datetime, spared: bool = False) -> Run:
    """A `spared` attempt was turned away for the endpoint's own reasons, and is not counted."""
    steps = run.steps
    if steps.is_declined:
        run, outcome = _as_declined(run, outcome)
    if outcome.kind == "success" and not steps.open:
        if not (run.doubted and not steps.is_used and (error := refusal(run, outcome.result))):
            return paths.succeed(run, outcome, now)
        outcome = Outcome("permanent", error=error, sent=True)
    elif spared and outcome.kind == "permanent":
        outcome = Outcome("transient", error=outcome.error)
    # A handler with steps is in doubt exactly when one is open. That is known even if the worker died.
    in_doubt = outcome.kind == "pending" or (bool(steps.open) if steps.is_used else outcome.kind == "ambiguous")
    # A heartbeat shows that the partner has the order, though its 202 was lost.
    was_heard = run.heartbeat_at is not None and run.heartbeat_at >= (run.claimed_at or now)
    if in_doubt and rules.wait and len(steps.open) <= 1 and (outcome.kind == "pending" or was_heard):
        is_over = outcome.kind == "pending" and not run.unsettled
        return paths.wait(run.but(result=outcome.result, deadline=None if is_over else run.deadline), rules.wait, now)
    if outcome.kind == "pending":
        why = "another step was at work" if rules.wait else "its job has no wait"
        outcome = Outcome("ambiguous", error=f"it is pending, but {why}", over=False)
    return _after_failure(run, rules, outcome, in_doubt, now, spared)


def _as_declined(run: Run, outcome: Outcome) -> tuple[Run, Outcome]:
    """A step's decline has been stored, so it holds though its worker has died since."""
    error = outcome.error if outcome.kind == "declined" else "a step was declined"
    declined = Outcome("declined", error=error, sent=True, final=run.steps.phase == "final")
    return run.with_steps(run.steps.in_phase("running")), declined


def _after_failure(run: Run, rules: Rules, outcome: Outcome, in_doubt: bool, now: datetime, spared: bool) -> Run:
    uses_steps = run.steps.is_used
    said_no = outcome.kind in ("permanent", "declined") and not in_doubt
    refused = said_no and outcome.sent and run.doubted and not uses_steps
    run = run.but(
        error=outcome.error,
        unsettled=in_doubt or refused or (run.unsettled and not uses_steps),
        doubted=in_doubt or run.doubted,
        refused=refused,
        # An earlier call that is still in doubt may outlast this one.
        deadline=None if outcome.over and not run.unsettled else run.deadline,
        attempt_base=run.attempt_base + spared,
    )
    if said_no and outcome.kind == "declined":
        if not run.unsettled:
            return paths.decline(run, rules, outcome.final, now)
        # The money may be short because an earlier attempt took it.
        run = run.but(try_end="final" if outcome.final else "declined")
    if said_no and not (refused and paths.has_check(run, rules)):
        return give_up(run, "failed", run.error, now)
    not_before = now + (outcome.retry_after or timedelta(0))
    if spared and outcome.sent:
        # One order that is always turned away must not slow its job for ever.
        not_before = max(not_before, now + rules.delay(run.attempt - 3))
    if run.steps.phase == "answered":
        run = run.with_steps(run.steps.in_phase("running"))
    if paths.has_check(run, rules) and (in_doubt or outcome.sent):
        first_check = max(not_before, now + rules.delay(1), run.deadline or now)
        return run.to("reconciling", now, first_check, checks=0)
    if in_doubt and (uses_steps or not rules.idempotent):
        return paths.review(run, run.error, now)
    return paths.retry(run, rules, not_before if rules.idempotent else max(not_before, run.deadline or now), now)


def after_check(run: Run, rules: Rules, outcome: Outcome, now: datetime, spared: bool = False) -> Run:
    steps = run.steps
    run = run.but(deadline=run.deadline if steps.phase == "undo_begun" else None, checks=run.checks - spared)
    if steps.is_undoing:
        return _after_undo(run, rules, outcome, now)
    if steps.is_declined:
        run, outcome = _as_declined(run, outcome)
    if outcome.kind == "pending":
        if rules.wait:
            return paths.wait(run, rules.wait, now)
        outcome = structs.replace(outcome, error="it is pending, but its job has no wait")
    if steps.is_used:
        # The verdict has been stored with its step, and `success` means that the handler then ran to its end.
        if not steps.open and outcome.kind == "success":
            return paths.succeed(run, outcome, now)
        settled = not steps.open and outcome.kind != "pending"
    elif outcome.kind == "applied":
        return paths.succeed(run, outcome, now)
    else:
        settled = outcome.kind in ("not_applied", "declined")
    if settled:
        return _after_doubt(run.but(unsettled=False), rules, outcome, now)
    if run.checks >= rules.max_attempts:
        error = joined(run.error, f"last check: {outcome.error}")
        return paths.review(run.but(unsettled=True, doubted=True), error, now)
    wait = max(rules.delay(run.checks + 1), outcome.retry_after or timedelta(0))
    return run.to("reconciling", now, now + wait)


def _after_doubt(run: Run, rules: Rules, outcome: Outcome, now: datetime) -> Run:
    """The check has found no effect, or has finished a step that is not the handler's last."""
    if outcome.kind == "applied":
        run = run.but(try_end=None, doubted=False, refused=False)
        if run.wait_ends_at and not run.cancelling:
            return paths.go_on(run, now)
    elif run.put_off_until and not _is_new_decline(run, outcome):
        return paths.back_in_line(run, now)
    elif outcome.kind == "declined" or run.is_declined:
        error = outcome.error if outcome.kind == "declined" else run.error
        # A run that had failed before a report disputed it is not tried again unasked.
        return paths.decline(run.but(error=error), rules, outcome.final or (run.refused and not run.try_end), now)
    return give_up(run, "failed", run.error, now) if run.refused else paths.retry(run, rules, now, now)


def _is_new_decline(run: Run, outcome: Outcome) -> bool:
    """A run that was between tries knows of a decline. If a forgotten try followed, its key is only used again."""
    is_final = run.try_end == "final" or (outcome.final and run.try_end == "declined")
    return is_final or (outcome.kind == "declined" and run.try_end is None)


def _after_undo(run: Run, rules: Rules, outcome: Outcome, now: datetime) -> Run:
    steps = run.steps
    if not steps.to_undo:
        return paths.go_on_undoing(run, now)
    is_cut_short = steps.phase == "undo_begun"
    if is_cut_short or outcome.kind == "permanent" or run.checks >= rules.max_attempts:
        what = "may or may not have had its effect" if is_cut_short else "could not be done"
        error = joined(run.error, f"the undo of step {steps.to_undo[-1]} {what}: {outcome.error}")
        return run.to("needs_review", now, error=error)
    return run.to("reconciling", now, now + max(rules.delay(run.checks), outcome.retry_after or timedelta(0)))
