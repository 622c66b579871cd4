"""The fields of a cron expression, and the values, ranges and steps that each takes."""

import re
from dataclasses import dataclass
from functools import lru_cache

from duely_recurrence.errors import RecurrenceError, quoted

FIELD = "recurrence.cron"
USE_EVERY = 'for a fixed interval use "every", such as "PT90M"'
_RANGE = re.compile(r"(?:\*|(?P<first>[0-9A-Z]+)(?:-(?P<last>[0-9A-Z]+))?)(?:/(?P<step>[0-9]+))?")


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    name: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    def refusal(self, item: str, cause: str) -> RecurrenceError:
        return RecurrenceError(FIELD, f"{quoted(item)} in the {self.name} field {cause}")

    def value(self, text: str) -> int:
        if text.isdigit() and self.low <= int(text) <= self.high:
            return int(text)
        for number, name in enumerate(self.names, self.low):
            if len(text) >= 3 and name.startswith(text):
                return number
        names = f" or {self.names[0][:3]} to {self.names[-1][:3]}" if self.names else ""
        hint = '; to spread the load, give a number and set "jitter"' if text == "H" else ""
        raise self.refusal(text, f"must be {self.low} to {self.high}{names}{hint}")

    def values(self, item: str) -> list[int]:
        """One item of a list: `*`, `5`, `1-5`, or any of them with a step. A range may wrap, as `22-2` does."""
        if item == "?":
            raise self.refusal(item, "is allowed only as a whole day field; no field is a year")
        match = _RANGE.fullmatch(item)
        if match is None:
            raise self.refusal(item, "is not a value, a range such as '1-5' or a step such as '*/2'")
        first = self.value(match["first"]) if match["first"] else self.low
        if match["last"]:
            last = self.value(match["last"])
        else:
            last = first if match["first"] and not match["step"] else self.high
        if self is WEEKDAY and last == 0 < first:
            last = 7  # 'SAT-SUN'
        step, span = int(match["step"] or 1), self.high - self.low + 1
        if not 1 <= step <= span:
            raise self.refusal(item, f"must have a step from 1 to {span}; {USE_EVERY}")
        if first <= last:
            return list(range(first, last + 1, step))
        lap = 7 if self is WEEKDAY else span  # Sunday is both 0 and 7
        return [(value - self.low) % lap + self.low for value in range(first, last + lap + 1, step)]

    @lru_cache(maxsize=1024)  # noqa: B019 (there are six fields, and they last)
    def all_values(self, text: str) -> tuple[int, ...]:
        return tuple(sorted({value for item in text.split(",") for value in self.values(item)}))


SECOND = Field("second", 0, 59)
MINUTE = Field("minute", 0, 59)
HOUR = Field("hour", 0, 23)
DAY = Field("day-of-month", 1, 31)
# Spelled out because the calendar module's names follow the locale.
MONTH = Field(
    "month",
    1,
    12,
    (
        *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE"),
        *("JULY", "AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
    ),
)
WEEKDAY = Field("day-of-week", 0, 7, ("SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"))
