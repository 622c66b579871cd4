"""The states of a run, and the one table of legal moves between them."""

from duely.results import RunState

State = RunState

# A report can settle a doubt wherever the run is waiting, so these follow every state that can be in doubt.
_SETTLED: set[State] = {"waiting", "retrying", "reconciling", "needs_review", "done", "failed", "cancelled", "reversed"}

MOVES: dict[State, set[State]] = {
    # The last three, when a restore may have forgotten a call.
    "scheduled": {"started", "skipped", "cancelled", "retrying", "reconciling", "needs_review"},
    "started": _SETTLED,
    "waiting": _SETTLED,
    "retrying": {"started", *_SETTLED},
    "reconciling": _SETTLED,
    "needs_review": _SETTLED,
    # Review, when a report contradicts how it ended.
    "failed": {"retrying", "needs_review"},
    "done": {"reversed", "needs_review"},
    "cancelled": {"needs_review"},
    "skipped": set(),
    "reversed": set(),
}

IN_LINE: set[State] = {"scheduled", "retrying"}
UNDER_WAY: set[State] = {"started", "waiting", "reconciling"}
ENDED: set[State] = {"done", "failed", "cancelled", "skipped", "reversed"}
