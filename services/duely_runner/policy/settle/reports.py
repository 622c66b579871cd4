"""What a run becomes when the partner reports how a try has ended."""

from datetime import datetime

from duely_hosting.step_state import Entry
from duely_platform.http.problems import Problem, invalid
from duely_runner.policy.run import Outcome, Report, Rules, Run
from duely_runner.policy.settle import paths
from duely_runner.policy.states import ENDED


def try_of_report(run: Run, named: int | None) -> int:
    if named is None and run.try_number > 1:
        raise invalid("try", f"the run has made {run.try_number} tries, so say which this is about")
    if run.attempt == 0 or (named or 1) > run.try_number:
        raise Problem(409, f"try: the run has not made try {named or 1}")
    return named or 1


def step_in_question(run: Run) -> str | None:
    """The step that a report is about, if it names none."""
    steps = run.steps
    likely = [step for step in steps.open if step.once] or steps.open
    step = likely[-1] if likely else steps.abandoned
    return step.name if step and run.state != "done" else None


def after_report(run: Run, rules: Rules, report: Report, now: datetime) -> Run:
    """One that comes during a call is held, and takes effect just after that call's own outcome."""
    if run.lease_until:
        return run.but(held_reports=run.held_reports + 1)
    if run.disputed:
        return run
    if report.try_number < run.try_number:
        return run if report.outcome == "declined" else _dispute(run, report, "that try had ended with no effect", now)
    if run.state == "reversed":
        return run
    if run.state == "done":
        return _after_done(run, report, now)
    if run.steps.is_used and not (run.unsettled and not run.steps.open):
        return _of_step(run, rules, report, now)
    return _settle(run, rules, report, now) if run.unsettled else _after_no_effect(run, rules, report, now)


def _after_done(run: Run, report: Report, now: datetime) -> Run:
    if report.outcome == "reversed":
        return run.to("reversed", now, result=run.result, error=_said(report))
    if report.outcome == "applied":
        return _dispute(run, report, "so had another try", now) if report.another_try_applied else run
    return run if report.another_try_applied else _dispute(run, report, "the run had succeeded", now)


def _settle(run: Run, rules: Rules, report: Report, now: datetime) -> Run:
    if report.outcome == "declined":
        return paths.decline(run.but(error=_said(report)), rules, report.final, now)
    if report.another_try_applied:
        return _dispute(run, report, "another try had been applied", now)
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
    is_clear = report.names_step or steps.phase == "pending" or not steps.once_finished
    if step and is_clear and report.outcome != "reversed":
        applied = report.outcome == "applied"
        steps = steps.after(Entry("finished" if applied else "abandoned", step))
        if steps.open:
            return run.with_steps(steps).to("needs_review", now)
        if not applied:
            return paths.decline(run.with_steps(steps).but(error=_said(report)), rules, report.final, now)
        return paths.go_on(run.with_steps(steps).but(deadline=None), now)
    if report.outcome == "applied" and steps.has_lasting_effect and not (report.names_step or run.try_end):
        return run
    was_abandoned = steps.abandoned is not None and steps.abandoned.name == report.step
    if not steps.open and (was_abandoned or run.try_end or run.state in ENDED):
        is_of_finished_step = report.names_step and report.outcome == "applied" and not was_abandoned
        return run if is_of_finished_step else _after_no_effect(run, rules, report, now)
    if report.outcome == "applied":
        return run
    return _dispute(run, report, "the handler had gone on", now)


def _dispute(run: Run, report: Report, recorded: str, now: datetime) -> Run:
    steps = run.steps
    if steps.phase == "undoing":
        steps = steps.in_phase("running")
    if steps.abandoned and run.state != "done" and not (steps.open or steps.is_undoing):
        # In doubt again, so that a person's `applied` resumes the handler after it.
        steps = steps.after(Entry("begun", steps.abandoned))
    if run.state == "failed":
        # If the report proves wrong, it is to end again, and not to be called.
        run = run.but(refused=True, try_end="final" if run.is_declined else run.try_end)
    error = f"a report says that try {report.try_number} was {_said(report)}, but {recorded}"
    run = run.with_steps(steps).but(cancelling=run.cancelling or run.state == "cancelled")
    return run.to("needs_review", now, unsettled=True, doubted=True, disputed=True, error=error)


def _said(report: Report) -> str:
    return f"{report.outcome}: {report.reason}" if report.reason else report.outcome
