"""What is stored of a schedule's future: its plan, and a row for each cycle that its rule does not fully describe."""

from datetime import date, datetime
from typing import Literal

import msgspec
from msgspec import Raw, Struct

from duely_recurrence import Occurrence
from duely_scheduler.cycles.timing import Timing


class Cycle(Struct, gc=False):
    """One order. `name` is its identity, as `duely_recurrence.cycles` gives it, and its times may change."""

    name: str
    nominal_at: datetime
    due_at: datetime
    local_date: date
    timezone: str
    # Settled: fired, skipped or passed, for good. Dropped: an edit took it away, and another may bring it back.
    state: Literal["pending", "settled", "dropped"] = "pending"
    # These three are its override.
    moved: bool = False
    skip: bool = False
    own_bytes: int = 0  # the size of its own payload

    @property
    def position(self) -> Occurrence:
        return Occurrence(self.due_at, self.nominal_at)

    @property
    def overridden(self) -> bool:
        return self.moved or self.skip or self.own_bytes > 0


class Phase(Struct, omit_defaults=True, gc=False):
    """A timing, for the cycles whose names are after `mark` and up to `until`.

    The mark only moves forward. A cycle at or before it either has a row, or is settled.
    A one-off has no cycles to generate: it is one row, which its mark names.
    """

    timing: Timing
    mark: str = ""
    until: str | None = None
    # For a timing that was given an `effective_at`: that time, and whether none of its cycles has been generated.
    since: datetime | None = None
    untouched: bool = False

    def waits(self, now: datetime) -> bool:
        return self.since is not None and self.since > now


class Latest(Struct, array_like=True, gc=False):
    name: str
    nominal_at: datetime
    local_date: date


class PayloadChange(Struct):
    since: str  # a local time, which is compared with a cycle's nominal one
    payload: Raw


class BookedPause(Struct):
    since: datetime
    until: datetime | None

    def covers(self, at: datetime) -> bool:
        return self.since <= at and (self.until is None or at < self.until)


class Plan(Struct, omit_defaults=True):
    phases: list[Phase]
    # The last settled cycle that has no row. The history has it too, but only for the retention period.
    latest: Latest | None = None
    payloads: list[PayloadChange] = []
    pauses: list[BookedPause] = []
    reminded: list[Occurrence] = []
    # Up to here cycles had another time of day or zone, so the history knows them only by name.
    retimed_until: datetime | None = None
    # After a restore, these say which entries of the journal are news, and which runs count for `pause_after_failures`.
    journalled_at: datetime | None = None
    counted_since: datetime | None = None


read_plan = msgspec.json.Decoder(Plan).decode


def write_plan(plan: Plan) -> str:
    return msgspec.json.encode(plan).decode()
