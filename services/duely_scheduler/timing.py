"""A schedule's timing: checked as it is typed, stored in columns, and asked for its next time."""

from datetime import datetime
from typing import NamedTuple, Self

from duely_chassis.database import Row
from duely_recurrence import RecurrenceError, Rule, find_zone, parse_rule, parse_start, parse_time
from duely_recurrence.zones import instant_of, wall_at
from duely_scheduler.models import TimingFields


class Occurrence(NamedTuple):
    nominal_at: datetime
    due_at: datetime


class Timing(NamedTuple):
    kind: str
    rule: str
    timezone: str
    start_at: datetime
    # Neither Postgres nor `==` on datetimes keeps `fold`, which picks the pass of a repeated time.
    start_fold: int

    @classmethod
    def stored(cls, row: Row) -> Self:
        return cls(row["kind"], row["rule"], row["timezone"], row["start_at"], row["start_fold"])

    def start_as_text(self) -> str:
        if self.start_fold:
            return self.start_at.replace(fold=1, tzinfo=find_zone(self.timezone)).isoformat()
        return self.start_at.isoformat()

    def after(self, instant: datetime) -> Occurrence | None:
        nominal_at = next(self.parse().after(instant), None)
        return Occurrence(nominal_at, nominal_at) if nominal_at else None

    def parse(self) -> Rule:
        return parse_rule(self.kind, self.rule, find_zone(self.timezone), self.start_at.replace(fold=self.start_fold))

    def once_started(self) -> tuple[object, ...]:
        """Equal for timings that agree from their first time on. Only an interval goes on depending on its start."""
        return self[:3] if self.kind in ("cron", "at") else self


def begin(fields: TimingFields, now: datetime) -> tuple[Timing, Occurrence]:
    """The timing of a schedule that is made at `now`, and its first occurrence. Raises RecurrenceError."""
    zone = find_zone(fields.timezone)
    given = fields.start_at
    start = wall_at(now.replace(microsecond=0), zone) if given is None else parse_start(given, zone)
    kind, text = fields.recurrence.kind_and_text()
    timing = Timing(kind, text, zone.key, start, start.fold)
    first = timing.after(now)
    if kind == "at":
        at = parse_time(text, zone, "recurrence.at")
        if given is not None and at < instant_of(start, zone):
            raise RecurrenceError("recurrence.at", "can never fire: it is before start_at")
        first = Occurrence(at, max(at, now))
    if first is None:
        raise RecurrenceError(f"recurrence.{kind}", "can never fire: all of its times are past")
    return timing, first
