"""What the payments that wait are judged by: what the provider did, and what Duely acknowledged and shows."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

TRIES = 3
# From a decline to the next try, in seconds.
RETRY_AFTER = 1


@dataclass
class Payment:
    """A request that the provider took. It deduplicates nothing, so each can move money."""

    order: str
    run_id: str
    number: int  # of its try
    key: str
    # When a runner claimed the call, and when it came.
    claimed_at: float
    at: float
    # Of "pending", "applied", "declined" and "reversed".
    outcome: str = "pending"
    final: bool = False
    # When the provider first began to say that outcome: in a reply, a report or an answer to a check.
    told_at: float = math.inf
    is_acknowledged: bool = False


class Effect(NamedTuple):
    """A handler's step, or the undo of one."""

    order: str
    step: str
    is_undo: bool
    at: float


@dataclass
class Ledger:
    # Acknowledged: each order's story, and the batch of each that is a record.
    orders: dict[str, str] = field(default_factory=dict)
    records: dict[str, str] = field(default_factory=dict)
    with_steps: set[str] = field(default_factory=set)
    # By order: when its cancel, or the deletion of its schedule, was acknowledged. Infinity if it was only sent.
    cancels: dict[str, float] = field(default_factory=dict)
    deletions: dict[str, float] = field(default_factory=dict)
    # Logged by the provider.
    payments: list[Payment] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    events: list[dict] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    said: Counter = field(default_factory=Counter)
    # Downloaded while the provider had nothing left to say. By order: its run, and a record's line of the summary.
    runs: dict[str, dict] = field(default_factory=dict)
    responses: dict[str, dict] = field(default_factory=dict)
