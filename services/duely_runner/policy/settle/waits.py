"""What a heartbeat does to a run, and what becomes of one whose wait is over."""

from datetime import datetime, timedelta

from duely_platform.durations import format_duration
from duely_runner.policy.run import Case, Run
from duely_runner.policy.settle import paths

# That a schedule still exists. A try that waits longer for its job is asked about again.
_WORD_LASTS = timedelta(seconds=30)


def after_heartbeat(case: Case) -> Run:
    """It says that the partner is at work on the order, so it also ends the doubt of a lost 202 or of a silence."""
    run, rule, steps = case.run, case.rules.wait, case.run.steps
    is_in_question = run.unsettled and not (run.disputed or run.refused or steps.is_undoing or len(steps.open) > 1)
    if rule is None or run.lease_until or not is_in_question or (run.wait_ends_at and run.wait_ends_at <= case.now):
        return run
    return paths.wait(run, rule, case.now, run.wait_ends_at)


def next_try(run: Run, schedule_deleted: bool, now: datetime) -> Run:
    if schedule_deleted:
        return paths.give_up(run, "cancelled", "its schedule was deleted", now)
    return run.to("retrying", now, run.wake_at, wait_ends_at=now + _WORD_LASTS if run.schedule_id else None)


def wake(case: Case, listening_since: datetime) -> Run:
    """For a run whose `wake_at` has come. While Duely could take no heartbeat, silence says nothing."""
    run, now, rule = case.run, case.now, case.rules.wait
    if run.state == "retrying":
        return next_try(run, False, now)
    assert run.wait_ends_at, "a run that is waiting has it"
    if run.wait_ends_at <= now:
        error = "no report came before the wait timed out"
    elif rule is None or rule.heartbeat is None:
        return run.but(wake_at=run.wait_ends_at)
    elif listening_since + rule.heartbeat > now:
        return run.but(wake_at=min(run.wait_ends_at, listening_since + rule.heartbeat))
    else:
        error = f"no heartbeat came for {format_duration(rule.heartbeat)}"
    if paths.why_no_check(run, case.rules):
        return paths.review(run, error, now)
    return run.to("reconciling", now, paths.quiet_at(run, now), checks=0, error=error)
