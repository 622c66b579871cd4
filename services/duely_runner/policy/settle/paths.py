"""The few ways in which a run can go on, whoever brings the news: it succeeds, waits, is tried again or stops."""

from datetime import datetime

from msgspec.structs import replace

from duely_runner.policy.results import refusal, result_fault
from duely_runner.policy.run import Outcome, Rules, Run, Wait, unpack_rules
from duely_runner.policy.states import State

ELSEWHERE = "the job has been pointed elsewhere since, where nothing is known of that call"
# It begins the error of each run that a restore has put in doubt, and so is the cause by which they are found.
RESTORED = "a restore may have forgotten a call"


def succeed(run: Run, outcome: Outcome, now: datetime) -> Run:
    # A record's result may say that it was refused, so one that cannot be read is no success.
    fault = result_fault(run, outcome.result)
    if fault or (outcome.result_lost and run.batch_id):
        error = f"the call succeeded, but its result {fault}" if fault else outcome.error
        doubt = run.but(unsettled=True, doubted=True, deadline=None)
        return doubt.to("needs_review", now, result=outcome.result, error=error)
    if error := refusal(run, outcome.result):
        return give_up(run.but(unsettled=False, deadline=None), "failed", error, now).but(result=outcome.result)
    return run.to("done", now, unsettled=False, deadline=None, try_end=None, result=outcome.result, error=outcome.error)


def wait(run: Run, rule: Wait, now: datetime, ends_at: datetime | None = None) -> Run:
    """The partner has the order, so the run is in doubt until it says more."""
    if run.steps.open:
        run = run.with_steps(
            replace(run.steps, phase="pending", open=tuple(replace(one, once=True) for one in run.steps.open))
        )
    ends_at = ends_at or now + rule.timeout
    wake_at = min(ends_at, now + (rule.heartbeat or rule.timeout))
    run = run.but(unsettled=True, doubted=True, refused=False, try_end=None, error=None, put_off_until=None)
    return run.to("waiting", now, wake_at=wake_at, wait_ends_at=ends_at)


def go_on(run: Run, now: datetime) -> Run:
    """A step in doubt has had its effect. A cancelled run starts no other, but a replay shows if any is left."""
    run = run.with_steps(run.steps.in_phase("answered"))
    run = run.but(unsettled=False, doubted=False, refused=False, try_end=None, error=None)
    state: State = "reconciling" if run.cancelling else "retrying"
    return run.to(state, now, quiet_at(run, now), attempt_base=run.attempt, checks=0)


def decline(run: Run, rules: Rules, final: bool, now: datetime) -> Run:
    """For a decline that is beyond doubt: nothing else gives a run a new key by itself."""
    final, steps = final or run.is_last_try or run.try_end == "final", run.steps
    if steps.abandoned:
        run = run.with_steps(replace(steps, declined=steps.declined | {run.try_number: steps.abandoned}))
    run = run.but(unsettled=False, refused=False, try_end="final" if final else "declined", result=None)
    if run.cancelling:
        return give_up(run, "cancelled", joined(run.error, "cancelled"), now)
    if steps.once_steps and not steps.abandoned:
        return give_up(run, "failed", joined(run.error, "no step was declined, so another try would call nothing"), now)
    delay = None if final else rules.delay_after_decline(run.try_number)
    if delay is None:
        return give_up(run, "failed", joined(run.error, "the decline is final" if final else "no tries are left"), now)
    wake_at = max(now + delay, quiet_at(run, now))
    if rules.is_expired(run.due_at, wake_at):
        return give_up(run, "failed", joined(run.error, "expired"), now)
    return run.to("retrying", now, wake_at=wake_at)


def doubt_decline(run: Run, rules: Rules, final: bool, now: datetime) -> Run:
    """The try was sent more than once, so the decline may be of an earlier request than the one in question."""
    run = run.but(try_end="final" if final else "declined")
    if why_not := why_no_check(run, rules):
        return review(run, joined(run.error, f"the try was sent more than once, and {why_not}"), now)
    return run.to("reconciling", now, quiet_at(run, now), checks=0)


def retry(run: Run, rules: Rules, not_before: datetime, now: datetime) -> Run:
    made = run.attempt - run.attempt_base
    ready_at = max(not_before, now + rules.delay(made))
    if run.cancelling:
        return give_up(run, "cancelled", joined(run.error, "cancelled"), now)
    if made >= rules.max_attempts:
        return give_up(run, "failed", joined(run.error, "no attempts are left"), now)
    if rules.is_expired(run.due_at, ready_at):
        return give_up(run, "failed", joined(run.error, "expired"), now)
    return run.to("retrying", now, ready_at)


def back_in_line(run: Run, now: datetime) -> Run:
    """No forgotten call has had an effect, so the run goes on as it would have without the restore."""
    assert run.put_off_until
    run = run.but(error=(run.error or "").removeprefix(RESTORED).removeprefix("; ") or None, resent=False)
    if run.cancelling:
        return give_up(run, "cancelled", joined(run.error, "cancelled"), now)
    if run.try_end == "declined":
        return run.to("retrying", now, wake_at=run.put_off_until, put_off_until=None)
    return run.to("retrying", now, run.put_off_until, put_off_until=None)


def give_up(run: Run, state: State, error: str | None, now: datetime) -> Run:
    """`failed` and `cancelled` mean that no effect stands. Any other run is undone first, or waits for a person."""
    run = run.with_steps(steps := run.steps.with_no_repeat())
    if run.unsettled or steps.open or steps.lasting_effects or steps.unproven:
        doubt = "a once step has had its effect" if steps.lasting_effects else "an attempt may have had an effect"
        return review(run, joined(error, doubt), now)
    if steps.to_undo:
        undoing = replace(steps, phase="undoing", ending="cancelled" if state == "cancelled" else "failed")
        return go_on_undoing(run.with_steps(undoing).but(error=error), now)
    return run.to(state, now, error=error)


def review(run: Run, error: str | None, now: datetime) -> Run:
    """A doubt that Duely cannot settle. Only its job can say that it needs no person, and not if there is an undo."""
    steps = run.steps
    if run.forgotten:  # It may never have been called, and to fail it would lose the order.
        return run.to("needs_review", now, error=after_restore(error))
    if (
        not (run.rules and unpack_rules(run.rules).fails_in_doubt)
        or steps.to_undo
        or any(one.has_undo for one in steps.open)
    ):
        return run.to("needs_review", now, error=error)
    run = run.with_steps(replace(steps, open=())).but(unsettled=False, doubted=False, refused=False)
    return run.to("failed", now, error=joined(error, "it may have had an effect, and its job's on_doubt is fail"))


def go_on_undoing(run: Run, now: datetime) -> Run:
    steps = run.steps
    if steps.to_undo:
        return run.to("reconciling", now, quiet_at(run, now), checks=0)
    # Under the same key, a provider would replay what has just been taken back.
    run = run.with_steps(steps.in_phase("running")).but(try_end=run.try_end or "undone")
    return run.to(steps.ending, now, result=run.result)


def has_check(run: Run, rules: Rules) -> bool:
    """Or, for a handler, anything else that a replay can do without calling an action."""
    steps = run.steps
    if not steps.is_used:
        return rules.has_check
    return steps.phase in ("answered", "undoing") or (bool(steps.open) and all(one.has_check for one in steps.open))


def why_no_check(run: Run, rules: Rules) -> str | None:
    """Another shop's check would truthfully say "not applied", and another handler would take a replay for an order."""
    called = unpack_rules(run.rules) if run.rules else rules
    if not has_check(run, rules):
        return "its step has no check" if run.steps.is_used else "the job has no check"
    has_moved = called.url != rules.url and called.reconcile_url != rules.reconcile_url
    return ELSEWHERE if has_moved or called.handler != rules.handler else None


def quiet_at(run: Run, now: datetime) -> datetime:
    return max(now, run.deadline or now)


def after_restore(error: str | None) -> str:
    return error if error and error.startswith(RESTORED) else f"{RESTORED}; {error}" if error else RESTORED


def joined(error: str | None, more: str) -> str:
    return f"{error}; {more}" if error and more not in error else error or more
