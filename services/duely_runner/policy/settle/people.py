"""What a run becomes when a person cancels, retries, reconciles or resolves it."""

from datetime import datetime

from duely_hosting.step_state import Entry, Step
from duely_platform.http.problems import Problem, invalid
from duely_runner.policy.results import refusal, result_fault
from duely_runner.policy.run import Case, Run, unpack_rules
from duely_runner.policy.settle import paths
from duely_runner.policy.settle.paths import joined, quiet_at
from duely_runner.policy.states import IN_LINE, UNDER_WAY


def cancel(run: Run, reason: str, now: datetime) -> Run:
    """A run that is in line ends. One under way gets no further attempt, and its outcome is still recorded."""
    # After a restore, whether it was called is settled first. If it was not, it ends then.
    if (run.cancelling and run.state in IN_LINE) or (run.forgotten and run.state == "needs_review"):
        return run.but(cancelling=True)
    _require(run, "cancel", *IN_LINE, *UNDER_WAY)
    after = paths.give_up(run, "cancelled", reason, now) if run.state in IN_LINE else run
    # If it is undone first, or goes to review, no late decline may bring a try, and a repeat must change nothing.
    return after if after.finished_at else after.but(cancelling=True)


def withdraw(run: Run, reason: str, now: datetime) -> Run:
    """Its schedule or batch has gone. If it is in review, a late decline must not bring another try."""
    return run.but(cancelling=True) if run.state == "needs_review" else cancel(run, reason, now)


def retry(case: Case, new_payload: bool = False) -> Run:
    run = case.run
    _require(run, "retry", "failed", "retrying")
    if run.batch_id and (new_payload or run.state == "failed"):
        raise Problem(
            409, "a batch's record is retried by a redrive, or corrected in its summary, once its batch has ended"
        )
    if new_payload and (run.unsettled or run.steps.unproven or (run.deadline and run.deadline > case.now)):
        raise Problem(409, "payload: an attempt is in doubt, so the run keeps its payload and its key")
    if new_payload or run.try_end:
        return _afresh(case._replace(run=run.but(try_end="retried")))
    return bring_forward(case) if run.state == "retrying" else _afresh(case)


def bring_forward(case: Case) -> Run:
    """Only the next attempt of a try. A mended endpoint is no reason to ask a declined card again."""
    run = case.run
    _require(run, "retry", "retrying")
    if run.ready_at is None:
        raise Problem(409, "it was declined, so it is retried only by its id")
    is_safe_now = run.rules is None or unpack_rules(run.rules).idempotent
    return run.but(ready_at=min(run.ready_at, case.now if is_safe_now else quiet_at(run, case.now)))


def retry_among_many(case: Case) -> Run:
    _require(case.run, "retry", "failed")
    if case.resolved_attempt == case.run.attempt or case.run.try_end == "final":
        raise Problem(409, "a person or a final decline has closed it, so it is retried only by its id")
    return retry(case)


def reconcile(case: Case) -> Run:
    run = case.run
    _require(run, "reconcile", "needs_review", "waiting")
    if why_not := paths.why_no_check(run, case.rules):
        raise Problem(409, f"it has no check to ask: {why_not}; mend that, or resolve it")
    return run.to("reconciling", case.now, quiet_at(run, case.now), checks=0, disputed=False)


def reconcile_among_many(case: Case) -> Run:
    if case.run.disputed:
        raise Problem(409, "a report disputes it, and a check cannot tell one payment from two")
    return reconcile(case)


def resolve(
    case: Case, applied: bool, result: str | None, again: bool, attempt: int | None, step: str | None = None
) -> Run:
    """The verdict is on the undo that did not finish, or else on an open step, or else on the whole run."""
    run, steps = case.run, case.run.steps
    # A check that replays a handler may be running its next step.
    is_checking_steps = steps.is_used and run.state == "reconciling" and (run.lease_until is not None or not steps.open)
    _require(run, "resolve", "needs_review", *(["reconciling", "waiting"] if applied and not is_checking_steps else []))
    if attempt not in (None, run.attempt):
        raise Problem(409, f"attempt: the run's latest is {run.attempt}; look at that one first")
    has_moved_on = case.resolved_attempt is not None and case.resolved_attempt < run.attempt
    if attempt is None and has_moved_on and (steps.open or not applied):
        earlier = f"attempt {case.resolved_attempt} has been resolved, and the run is now at {run.attempt}"
        raise Problem(409, f"attempt: {earlier}; give the attempt that you looked at")
    if run.held_reports and run.lease_until:
        raise Problem(409, "a report has come, and takes effect when the check has ended", {"Retry-After": "1"})
    if applied and again:
        raise invalid("retry", "goes only with not_applied")
    was_waiting = run.wait_ends_at and run.wait_ends_at > case.now and not any(one.was_finished for one in steps.open)
    if run.disputed and not applied and was_waiting and case.rules.wait:
        # Nothing has been paid so far, but its latest try has not been answered yet.
        return paths.wait(run.but(disputed=False), case.rules.wait, case.now, run.wait_ends_at)
    named = _step_to_resolve(run, step)
    if not applied:
        _wait_for_deadline(case)
    if named and steps.is_undoing:
        return _resolve_undo(case, named, applied, again)
    if named:
        run = run.with_steps(steps.after(Entry("finished" if applied else "abandoned", named)))
        if run.steps.open:
            return run
    case = case._replace(run=run.but(unsettled=False, disputed=False))
    return _applied(case, named, result) if applied else _not_applied(case, named, again)


def _step_to_resolve(run: Run, name: str | None) -> Step | None:
    in_doubt = run.steps_in_doubt
    found = [step for step in in_doubt if name in (None, step.name)]
    if len(found) > 1 or (name is not None and not found):
        names = ", ".join(step.name for step in in_doubt[:10]) or "none"
        raise Problem(409, f"step: name one of the steps that need a verdict, which are: {names}")
    return found[0] if found else None


def _applied(case: Case, step: Step | None, result: str | None) -> Run:
    run, now = case.run.but(try_end=None), case.now
    if step:
        return paths.go_on(run.but(cancelling=run.cancelling or case.job_deleted), now)
    if fault := result_fault(run, result):
        raise invalid("result", fault)
    if error := refusal(run, result):
        if run.steps.lasting_effects:
            raise invalid("result", 'a once step has had its effect, so it cannot say "success": false')
        _wait_for_deadline(case)
        return paths.give_up(run, "failed", error, now).but(result=result)
    keeps_result = result == "null" and not run.batch_id
    return run.to("done", now, error=None, result=(run.result or result) if keeps_result else result)


def _not_applied(case: Case, step: Step | None, again: bool) -> Run:
    run, now = case.run, case.now
    if run.forgotten and step is None:
        run = run.with_steps(run.steps.without_forgotten_effects())
    if again and run.forgotten and run.cancelling and not run.steps.lasting_effects:
        return paths.give_up(run, "cancelled", joined(run.error, "cancelled"), now)
    if again and run.put_off_until and run.try_end == "declined":
        return paths.back_in_line(run, now)
    if again:
        return _afresh(case._replace(run=run.but(try_end="retried" if run.try_end else None)))
    if not run.steps.lasting_effects:
        return paths.give_up(run.but(result=None), "failed", joined(run.error, "resolved as not applied"), now)
    if step is None:
        raise Problem(409, 'outcome: a once step has had its effect; resolve it as applied, or add "retry": true')
    # That settles the step, but the run as a whole cannot be said to have had no effect.
    return run.to("needs_review", now, error=f"step {step.name} was not applied, but an earlier once step was")


def _resolve_undo(case: Case, step: Step, applied: bool, again: bool) -> Run:
    run = case.run
    if not (applied or again):
        detail = f'step {step.name} is still to be undone; undo it and say applied, or add "retry": true'
        raise Problem(409, f"outcome: {detail}")
    steps = run.steps.after(Entry("undone" if applied else "undo_abandoned", step))
    if run.disputed:
        return run.with_steps(steps.in_phase("running"))
    return paths.go_on_undoing(run.with_steps(steps).but(deadline=None), case.now)


def _wait_for_deadline(case: Case) -> None:
    if (until := quiet_at(case.run, case.now)) > case.now:
        wait = int((until - case.now).total_seconds()) + 1
        detail = f"no clear reply came, so the call may still take effect for {wait} s; resolve it after that"
        raise Problem(409, detail, {"Retry-After": str(wait)})


def _afresh(case: Case) -> Run:
    if case.job_deleted:
        raise Problem(409, "its job has been deleted")
    if case.rules.is_expired(case.run.due_at, case.now):
        raise Problem(409, "it is past its job's expires_after; raise that, or start a new run")
    return _again(case.run, case.now)


def _again(run: Run, now: datetime) -> Run:
    return run.to("retrying", now, quiet_at(run, now), attempt_base=run.attempt, cancelling=False, is_last_try=False)


def _require(run: Run, action: str, *states: str) -> None:
    if run.state not in states:
        raise Problem(409, f"state: the run is {run.state}, and {action} is for {' or '.join(sorted(states))}")
