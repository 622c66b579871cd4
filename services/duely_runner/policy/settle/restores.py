"""What a run becomes when the runner's data has gone back, and may have forgotten a call for it."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from duely_hosting.step_state import StepState
from duely_runner.policy.run import Rules, Run, unpack_rules
from duely_runner.policy.settle import paths
from duely_runner.policy.states import ENDED, IN_LINE, State

# A worker may still hold a claim that the data has forgotten. Its token must never be given out again.
_FORGOTTEN_CLAIMS = 10_000


class Recalled(Struct, frozen=True, gc=False):
    """The latest that was published about a run. More may have happened, and never left the outbox."""

    sequence: int
    state: State
    attempt: int
    try_number: int
    declined_try: int | None  # the latest that was declined
    until: datetime | None  # the end of its wait, or when its next try is due
    at: datetime
    error: str | None
    result: str | None


def recall(run: Run, said: Recalled, rules: Rules, replayable: bool, moved_blindly: bool) -> Run | None:
    """The run as far as it is known to have come, or None if that is no news. Unless it has ended, `doubt` follows.

    One that was `moved_blindly`, between the restore and the recall, has a higher sequence but may be paid.
    """
    is_paid = said.state in ("done", "reversed")
    is_news = said.sequence > run.sequence or (is_paid and moved_blindly and not run.disputed)
    if not is_news or run.state in (said.state if is_paid else None, "reversed"):
        return None
    if run.state in ("done", "cancelled", "skipped") and not is_paid:
        return None
    known = _with_tries(run, said).but(sequence=max(run.sequence, said.sequence), error=said.error)
    if said.state in ENDED:
        return _ended(known, said)
    if _goes_by_steps(run, rules, replayable):
        return known if run.state == "needs_review" else _in_line(known, said)
    if said.state == "needs_review":
        return known.to("needs_review", said.at, unsettled=True, disputed=run.disputed)
    if said.state == "waiting" and said.until and rules.wait:
        return paths.wait(known, rules.wait, said.at, said.until).but(rules=run.rules or rules.pack())
    return known if run.disputed else _in_line(known, said)


def _with_tries(run: Run, said: Recalled) -> Run:
    """Forgotten attempts keep their numbers, and use up none of the allowance."""
    more = max(said.attempt - run.attempt, 0)
    if said.try_number > run.try_number:
        run = run.but(try_number=said.try_number, try_end=None)
    if said.declined_try == run.try_number and run.try_end != "retried":
        if said.state == "retrying":
            run = run.but(try_end="declined" if said.until else "retried")
        elif said.state in ENDED:
            run = run.but(try_end="final")
    return run.but(
        attempt=run.attempt + more,
        attempt_base=run.attempt_base + more,
        lease_token=run.lease_token + _FORGOTTEN_CLAIMS,
    )


def _ended(run: Run, said: Recalled) -> Run:
    try_end = None if said.state == "done" else run.try_end or ("undone" if run.steps.to_undo else None)
    run = run.with_steps(StepState()).but(unsettled=False, refused=False, disputed=False, held_reports=0, deadline=None)
    # If it has failed, a person may have retried it since, so it is doubted afresh before another attempt.
    return run.to(said.state, said.at, try_end=try_end, result=said.result or run.result, doubted_until=None)


def _in_line(run: Run, said: Recalled) -> Run:
    if said.state == "retrying" and said.until:
        return run.to("retrying", said.at, wake_at=said.until, try_end="declined")
    is_between_tries = run.state == "retrying" and run.try_end == "declined"
    return run if is_between_tries else run.to("retrying", said.at, said.at)


def doubt(run: Run, rules: Rules, replayable: bool, until: datetime, quiet_at: datetime, now: datetime) -> Run:
    """For an unfinished run that may have been called by `until`. Such a call can take effect up to `quiet_at`."""
    if not (run.rules and (run.may_have_effect or run.state not in IN_LINE)):
        run = run.but(rules=rules.pack())
    by_steps = _goes_by_steps(run, rules, replayable)
    run = run.but(
        forgotten=True,
        doubted_until=until,
        doubted=True,
        # A report of a decline may be about a try before the forgotten one.
        resent=True,
        unsettled=run.unsettled or not by_steps,
        deadline=max(quiet_at, run.deadline or quiet_at),
        lease_token=run.lease_token + _FORGOTTEN_CLAIMS,
    )
    if rules.handler:
        is_repeated = by_steps or (rules.idempotent and not rules.has_check)
        run = run.with_steps(replace(run.steps, ask_from=quiet_at, cleared=(), unproven=is_repeated))
    if run.state == "waiting":
        return run
    if run.state == "needs_review":
        return paths.review(run, run.error, now)
    return _doubt_steps(run, rules, now) if by_steps else _doubt_call(run, rules, now)


def put_to_review(run: Run, reason: str, now: datetime) -> Run:
    """It may not be wanted, or may have run under another id. Its check can tell neither."""
    if run.lease_until or run.state == "waiting":
        return run
    # With a cause of its own, so that a bulk verdict on the other runs in doubt does not call it.
    return run.to("needs_review", now, error=f"{reason}; {run.error}" if run.error else reason)


def _goes_by_steps(run: Run, rules: Rules, replayable: bool) -> bool:
    """Only a handler that keeps its effects in steps can be run in order to find out."""
    return rules.handler is not None and (run.steps.is_used or (replayable and not run.unsettled))


def _doubt_call(run: Run, rules: Rules, now: datetime) -> Run:
    assert run.rules
    why_not = paths.why_no_check(run, rules)
    if why_not and rules.idempotent and unpack_rules(run.rules).idempotent and run.state != "reconciling":
        return _again(run, now)
    if run.state in IN_LINE:
        run = run.but(put_off_until=run.put_off_until or run.wake_at or run.ready_at or now)
    return _ask(run, why_not, now)


def _doubt_steps(run: Run, rules: Rules, now: datetime) -> Run:
    steps = run.steps
    if steps.phase == "undo_begun":
        return paths.review(run, f"the undo of step {steps.to_undo[-1]} may or may not have had its effect", now)
    if steps.is_undoing and not steps.to_undo:
        return paths.give_up(run.with_steps(steps.in_phase("running")).but(try_end="undone"), "failed", run.error, now)
    if steps.is_declined:
        return paths.decline(run.with_steps(steps.in_phase("running")), rules, steps.phase == "final", now)
    if steps.open or steps.is_undoing or (run.state == "reconciling" and steps.phase == "answered"):
        return _ask(run, paths.why_no_check(run, rules), now)
    return _again(run.but(unsettled=False), now)


def _ask(run: Run, why_not: str | None, now: datetime) -> Run:
    if why_not:
        return paths.review(run, paths.joined(run.error, why_not), now)
    return run.to("reconciling", now, paths.quiet_at(run, now), checks=0, error=paths.after_restore(run.error))


def _again(run: Run, now: datetime) -> Run:
    if run.cancelling:
        return paths.give_up(run, "cancelled", paths.joined(run.error, "cancelled"), now)
    if run.state == "retrying":
        return run
    return run.to("retrying", now, run.ready_at or now, error=paths.after_restore(run.error))
