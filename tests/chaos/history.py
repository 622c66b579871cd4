"""What a fault run is judged by: what the API acknowledged, and what the shop and the webhook receiver logged."""

import math
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.chaos.ledger import Ledger
from tests.chaos.trail import Trail

MAX_ATTEMPTS = 6
# Of the schedules that would skip what fell due in a downtime, in seconds.
MISSED_AFTER = 8
ENDED = {"done", "failed", "cancelled"}
# The shop refuses the first run of an order whose name starts with this.
SHORT_OF_FUNDS = "short"


class Order(NamedTuple):
    """One thing that must be run once. A one-off's `run_id` is known from the reply."""

    not_before: float
    run_id: str | None = None


class Call(NamedTuple):
    order: str
    run_id: str
    attempt: int
    at: float
    price: int | None = None
    deadline: float | None = None


class Cycle(NamedTuple):
    """One cycle of a schedule that was changed. A change that raced with it leaves several fates or prices open."""

    not_before: float
    # Of "run", "cancelled", the reasons for a skip, and "none" where the schedule may have ended first.
    fates: set[str]
    prices: set[int]
    # For a daily schedule: the cycle that must be next, once this one is settled.
    then: str | None = None


class Recorded(NamedTuple):
    """An entry of `/occurrences`."""

    cycle: str
    run_id: str | None
    reason: str | None = None


class Upgrade(NamedTuple):
    """What was seen of one service's processes."""

    said_it_waits: bool
    # Whether an old process still answered once the migration had begun.
    overlapped: bool
    old_statuses: list[int]
    # Seconds from the last old process's exit until a new one was ready.
    pause: float
    # Of the old release, started again afterwards. No status means that it went on running.
    return_status: int | None
    return_output: str


class Signed(NamedTuple):
    """A call or a check at the HTTPS endpoint."""

    run_id: str
    deadline: float
    # Of "old" and "new": the secrets under which its signature holds.
    holds: set[str]


@dataclass
class Outage:
    """Of the endpoint of one job, which has no check and runs one batch."""

    job: str
    concurrency: int
    batch: str | None = None
    began: float = math.inf
    ended: float = math.inf
    # The orders that got a 502 or a reset.
    struck: set[str] = field(default_factory=set)


@dataclass
class Restore:
    """A promotion of a standby that was behind."""

    timeout: float  # of the jobs
    began_at: float = 0
    behind_at: float = math.inf
    failed_at: float = math.inf
    # When the resume was first asked for.
    resumed_at: float = math.inf
    # Of what was acknowledged after `behind_at`: each path that has been a 404 since, with its orders.
    lost: dict[str, list[str]] = field(default_factory=dict)
    to_do: list[dict] = field(default_factory=list)


@dataclass
class History:
    # Acknowledged: one-offs and occurrences by name, and each batch's records.
    orders: dict[str, Order] = field(default_factory=dict)
    files: dict[str, list[dict]] = field(default_factory=dict)
    cycles: dict[str, Cycle] = field(default_factory=dict)
    # By the path of each one-off, plain schedule and file: when it was acknowledged, and its orders.
    made: dict[str, tuple[float, list[str]]] = field(default_factory=dict)
    # How many changes were made to live schedules, and how many were repeated because no reply came.
    changes: Counter = field(default_factory=Counter)
    # How many times the clerk played each story.
    stories: Counter = field(default_factory=Counter)
    # For each batch: the states in which it may end, if not only "done", and how often it was redriven.
    endings: dict[str, set[str]] = field(default_factory=dict)
    redrives: Counter = field(default_factory=Counter)
    # For each held batch: when its approval was first sent, or infinity.
    approvals: dict[str, float] = field(default_factory=dict)
    # Pairs of batches that have the same file.
    twins: list[list[str]] = field(default_factory=list)
    # For each row: how many uploads and redrives could have run it, if more than one.
    chances: Counter = field(default_factory=Counter)
    # The rows that must be called at or after this time, unless they have succeeded or are in doubt.
    owed: dict[str, float] = field(default_factory=dict)
    without_breaker: set[str] = field(default_factory=set)
    # A call with a later deadline than this was claimed after the new signing secret was acknowledged.
    rotated_by: float = math.inf
    # Logged by the shop and the receiver.
    calls: list[Call] = field(default_factory=list)
    charges: list[str] = field(default_factory=list)
    events: list[dict] = field(default_factory=list)
    checks: list[tuple[str, float]] = field(default_factory=list)
    signed: list[Signed] = field(default_factory=list)
    outage: Outage | None = None
    # For each run of a job with a breaker: how many of its calls got a 429.
    turned_away: dict[str, int] = field(default_factory=dict)
    # For each run on whose first attempt the router gave up: that attempt's deadline.
    given_up: dict[str, float] = field(default_factory=dict)
    # The orders for which the shop gave a final answer, well before the deadline.
    answered: set[str] = field(default_factory=set)
    # Downloaded at the end.
    summaries: dict[str, list[dict]] = field(default_factory=dict)
    states: dict[str, str] = field(default_factory=dict)
    recorded: dict[str, list[Recorded]] = field(default_factory=dict)
    next_cycles: set[str] = field(default_factory=set)
    planned_faults: Counter = field(default_factory=Counter)
    fired_faults: Counter = field(default_factory=Counter)
    # From when until when each fault lasted that can lose a runner's replies.
    lapses: list[tuple[float, float]] = field(default_factory=list)
    # For each broker that was killed: the seconds until a new file had run without it.
    without_broker: list[float] = field(default_factory=list)
    upgrades: dict[str, Upgrade] = field(default_factory=dict)
    restore: Restore | None = None
    ledger: Ledger = field(default_factory=Ledger)
    trail: Trail = field(default_factory=Trail)

    @property
    def runs(self):
        ran = sum(bool(entry.run_id) for entries in self.recorded.values() for entry in entries)
        return ran + len(self.orders) + len(self.owed) + len(self.ledger.orders)

    @property
    def lost_orders(self):
        return {order for orders in self.restore.lost.values() for order in orders} if self.restore else set()

    def met_the_restore(self, batch):
        """Whether it was uploaded once the restore's load had begun."""
        return bool(self.restore) and self.made.get(f"/v1/batches/{batch}", (0,))[0] > self.restore.began_at

    def note_fault(self, name, fired):
        self.planned_faults[name] += 1
        self.fired_faults[name] += bool(fired)

    def is_in_review(self, run_id):
        return any((event["subject"], event["type"]) == (run_id, "run.needs_review") for event in self.events)


def cycle_of(data):
    """Names the cycle of a call or an event, without taking Duely's word for it.

    A daily schedule's cycle is a date, in the zone that its `external_id` gives.
    """
    nominal_at = datetime.fromisoformat(data["nominal_at"])
    if (data.get("external_id") or "").startswith("daily "):
        return f"{data['schedule_id']}@{nominal_at.astimezone(ZoneInfo(data['external_id'].split()[1])).date()}"
    return occurrence(data["schedule_id"], nominal_at)


def occurrence(schedule_id, nominal_at):
    return f"{schedule_id}@{nominal_at.timestamp():.0f}"
