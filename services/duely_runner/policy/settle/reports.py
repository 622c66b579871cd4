"""What a run becomes when the partner reports how a try has ended."""

from datetime import datetime

from msgspec.structs import replace

from duely_hosting.step_state import Entry, Step
from duely_platform.http.problems import Problem, invalid
from duely_runner.policy.run import Outcome, Report, Rules, Run
from duely_runner.policy.settle import paths
from duely_runner.policy.states import ENDED


def try_of_report(run: Run, named: int | None) -> int:
    if named is None and run.try_number > 1:
        raise invalid("try", f"the run has made {run.try_number} tries, so say which this is about")
    if not run.forgotten and (not (run.attempt or run.doubted) or (named or 1) > run.try_number):
        raise Problem(409, f"try: the run has not made try {named or 1}")
    return named or 1


def step_in_question(run: Run, try_number: int) -> str | None:
    """The step that a report is about, if it names none."""
    steps = run.steps
    if step := steps.declined.get(try_number):
        return step.name
    if likely := [step for step in steps.open if step.once] or steps.open:
        return likely[-1].name
    if run.lease_until and steps.at_work:
        return steps.at_work
    if steps.abandoned and run.state != "done" and (steps.is_declined or not steps.once_steps):
        return steps.abandoned.name
    return steps.once_steps[-1].name if steps.once_steps else None


def after_report(run: Run, rules: Rules, report: Report, now: datetime) -> Run:
    """One that comes during a call or a dispute is held, and takes effect just after that has ended."""
    if run.lease_until or run.disputed:
        return run.but(held_reports=run.held_reports + 1)
    if report.try_number < run.try_number:
        return _of_earlier_try(run, rules, report, now)
    if run.forgotten:
        if run.steps.unproven and not (run.unsettled or run.steps.open or report.outcome == "reversed"):
            return run  # Its step may have been forgotten, and is asked about before it runs.
        if report.try_number > run.try_number or run.try_end is None:
            run = run.but(try_number=report.try_number, try_end=None, put_off_until=None)
    if run.state == "reversed":
        return run
    if run.state == "done":
        return _after_done(run, report, now)
    if run.steps.is_used and not (run.unsettled and not run.steps.open):
        return _of_step(run, rules, report, now)
    return _settle(run, rules, report, now) if run.unsettled else _after_no_effect(run, rules, report, now)


def _of_earlier_try(run: Run, rules: Rules, report: Report, now: datetime) -> Run:
    if report.outcome == "declined":
        if not report.final or run.state in ENDED:
            return run
        is_between_tries = run.state == "retrying" and run.try_end == "declined"
        return paths.decline(run, rules, True, now) if is_between_tries else run.but(is_last_try=True)
    if report.outcome == "applied" and _is_of_finished_step(run, report):
        return run
    return _dispute(run, report, "that try had ended with no effect", now)


def _after_done(run: Run, report: Report, now: datetime) -> Run:
    if report.outcome == "reversed":
        return run.to("reversed", now, result=run.result, error=_said(report))
    if report.outcome == "applied":
        return _dispute(run, report, "so was another try", now) if report.another_try_applied else run
    return run if report.another_try_applied else _dispute(run, report, "the run had succeeded", now)


def _settle(run: Run, rules: Rules, report: Report, now: datetime) -> Run:
    if report.outcome == "declined":
        decline = paths.doubt_decline if run.resent and not rules.idempotent else paths.decline
        return decline(run.but(error=_said(report)), rules, report.final, now)
    result = report.result or (None if run.batch_id else run.result)
    if report.outcome == "reversed":
        # It can overtake the report that the payment was made.
        return run.to("reversed", now, unsettled=False, try_end=None, result=result, error=_said(report))
    return paths.succeed(run, Outcome("applied", result), now)


def _after_no_effect(run: Run, rules: Rules, report: Report, now: datetime) -> Run:
    if report.outcome != "declined":
        return _dispute(run, report, "that try was known to have had no effect", now)
    is_news = run.try_end is None or (run.try_end == "declined" and report.final)
    if not is_news:
        return run
    if run.state == "retrying":
        return paths.decline(run.but(error=_said(report)), rules, report.final, now)
    return run.but(try_end="final" if report.final else "declined")


def _of_step(run: Run, rules: Rules, report: Report, now: datetime) -> Run:
    steps = run.steps
    step = next((one for one in steps.open if one.name == report.step), None)
    # After a crash, a report that names no step may as well be about one that had finished.
    is_clear = report.names_step or steps.phase == "pending" or not steps.once_steps
    if step and is_clear and report.outcome != "reversed":
        return _settle_step(run, rules, report, step, now)
    if report.outcome == "applied" and _is_of_finished_step(run, report):
        return run
    if steps.abandoned and steps.abandoned.name == report.step and not steps.open:
        return _after_no_effect(run, rules, report, now)
    if not (steps.open or steps.once_steps) and (run.try_end or run.state in ENDED):
        return _after_no_effect(run, rules, report, now)
    return run if report.outcome == "applied" else _dispute(run, report, "the handler had gone on", now)


def _settle_step(run: Run, rules: Rules, report: Report, step: Step, now: datetime) -> Run:
    applied = report.outcome == "applied"
    if not applied and run.resent:
        return paths.doubt_decline(run.but(error=_said(report)), rules, report.final, now)
    run = run.with_steps(run.steps.after(Entry("finished" if applied else "abandoned", step)))
    if run.steps.open:
        return run.to("needs_review", now)
    if applied:
        return paths.go_on(run.but(deadline=None), now)
    return paths.decline(run.but(error=_said(report)), rules, report.final, now)


def _is_of_finished_step(run: Run, report: Report) -> bool:
    """Whether `applied` may only confirm a step that had its effect in that try, or before it."""
    steps = run.steps
    declined = steps.declined.get(report.try_number)
    if declined and declined.name == report.step:
        return False
    if report.names_step:
        return steps.is_used and not (steps.abandoned and steps.abandoned.name == report.step)
    return bool(steps.once_steps)


def _dispute(run: Run, report: Report, recorded: str, now: datetime) -> Run:
    steps = run.steps.in_phase("running") if run.steps.phase == "undoing" else run.steps
    if not steps.is_undoing:
        steps = steps.reopened(_disputed_steps(run, report))
    is_of_this_try = report.try_number == run.try_number
    if run.state == "failed":
        # If the report proves wrong, it is to end again, and not to be called.
        run = run.but(refused=True, try_end="final" if run.is_declined else run.try_end)
    elif report.outcome == "declined":
        run = run.but(try_end="final" if report.final else "declined")
    # A handler that has ended is replayed, and starts no step.
    has_stopped = run.state == "cancelled" or (run.state == "done" and steps.is_used)
    run = run.with_steps(steps).but(
        cancelling=run.cancelling or has_stopped,
        wait_ends_at=run.wait_ends_at if run.unsettled and not is_of_this_try else None,
    )
    error = f"a report says that try {report.try_number} was {_said(report)}, but {recorded}"
    return run.to("needs_review", now, unsettled=True, doubted=True, disputed=True, error=error)


def _disputed_steps(run: Run, report: Report) -> list[Step]:
    """They are in doubt again, so that a person's verdict is on them, and the handler goes on from there."""
    steps = run.steps
    standing = [
        replace(one, was_finished=True) for one in steps.once_steps if not one.has_undo or one.name in steps.to_undo
    ]
    abandoned = [steps.abandoned] if steps.abandoned and run.state != "done" else []
    named = [one for one in (*steps.open, *abandoned, *standing) if one.name == report.step][:1]
    is_known = report.names_step or report.outcome == "applied" or not any(one.was_finished for one in named)
    return named if is_known else standing


def _said(report: Report) -> str:
    return f"{report.outcome}: {report.reason}" if report.reason else report.outcome
