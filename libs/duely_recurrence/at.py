"""`at`: a rule that fires once."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from duely_recurrence.times import check_year, parse_time

_FIELD = "recurrence.at"


@dataclass(frozen=True, slots=True)
class Once:
    at: datetime

    def after(self, instant: datetime) -> Iterator[datetime]:
        if self.at > instant:
            yield self.at


def parse_at(text: str, zone: ZoneInfo, start: datetime) -> Once:
    """`start` plays no part: a time already past is still the rule's one time."""
    at = parse_time(text, zone, _FIELD)
    check_year(at, _FIELD)
    return Once(at)
