"""What a run becomes, after a call, a report, a timeout or a person's decision. Pure functions.

This is the one place where "never twice, and never failed while in doubt" is decided.
"""

from duely_runner.policy.run import Case
from duely_runner.policy.settle.calls import after_attempt, after_check, instead_of_starting, start
from duely_runner.policy.settle.people import (
    bring_forward,
    cancel,
    reconcile,
    reconcile_among_many,
    resolve,
    retry,
    retry_among_many,
    withdraw,
)
from duely_runner.policy.settle.reports import after_report, step_in_question, try_of_report
from duely_runner.policy.settle.restores import Recalled, doubt, put_to_review, recall
from duely_runner.policy.settle.waits import after_heartbeat, next_try, wake

__all__ = [
    "Case",
    "Recalled",
    "after_attempt",
    "after_check",
    "after_heartbeat",
    "after_report",
    "bring_forward",
    "cancel",
    "doubt",
    "instead_of_starting",
    "next_try",
    "put_to_review",
    "recall",
    "reconcile",
    "reconcile_among_many",
    "resolve",
    "retry",
    "retry_among_many",
    "start",
    "step_in_question",
    "try_of_report",
    "wake",
    "withdraw",
]
