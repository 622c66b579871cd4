"""Reading a cron expression, with hints for syntax that only other schedulers accept."""

import re
from functools import lru_cache

from duely_recurrence.cron_dialects import refuse_eventbridge
from duely_recurrence.cron_fields import DAY, FIELD, HOUR, MINUTE, MONTH, SECOND, USE_EVERY, WEEKDAY
from duely_recurrence.cron_pattern import LAST, CronDays, CronPattern
from duely_recurrence.errors import RecurrenceError, quoted

_ALIASES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


@lru_cache(maxsize=4096)
def parse_pattern(text: str) -> CronPattern:
    fields = split_fields(text)
    if len(fields) == 5:
        return _pattern("0", *fields)
    try:
        return _pattern(*fields)
    except RecurrenceError as error:
        raise RecurrenceError(FIELD, f"{error} (with 6 fields, the first is seconds)") from None


def split_fields(text: str) -> list[str]:
    """Five or six fields, in upper case."""
    line = " ".join(text.split())
    if not line.isascii():
        stray = next(character for character in line if not character.isascii())
        raise RecurrenceError(FIELD, f"{quoted(stray)} (U+{ord(stray):04X}) is not plain ASCII; type it again")
    if line.startswith("@"):
        line = _expand(line)
    line = line.upper()
    if line.startswith(("TZ=", "CRON_TZ=")):
        raise RecurrenceError(FIELD, 'the zone is not part of the expression; give it as "timezone"')
    if ", " in line or " ," in line:
        raise RecurrenceError(FIELD, "a space ends a field, so write a list without any, such as '1,15'")
    refuse_eventbridge(line)
    fields = line.split()
    if len(fields) in (5, 6):
        return fields
    cause = f"expected 5 fields (minute hour day-of-month month day-of-week) or 6 with seconds first, not {len(fields)}"
    if len(fields) == 7:
        cause += (
            '; if this is from Quartz, drop the year ("start_at" and "end_at" bound a schedule)'
            " and name the weekdays, since 1 is Monday here and Sunday there"
        )
    raise RecurrenceError(FIELD, cause)


def _expand(alias: str) -> str:
    name = alias.lower()
    if name in _ALIASES:
        return _ALIASES[name]
    if name == "@reboot":
        hint = 'to run once use "at"'
    elif name.startswith("@every"):
        hint = USE_EVERY
    else:
        hint = f"use one of {', '.join(_ALIASES)}"
    raise RecurrenceError(FIELD, f"{quoted(alias)} is not supported; {hint}")


def _pattern(second: str, minute: str, hour: str, day: str, month: str, weekday: str) -> CronPattern:
    day, weekday = ("*" if text == "?" else text for text in (day, weekday))
    pattern = CronPattern(
        seconds=SECOND.all_values(second),
        minutes=MINUTE.all_values(minute),
        hours=HOUR.all_values(hour),
        months=MONTH.all_values(month),
        days=_days(day, weekday),
        follows_real_time="*" in minute or "*" in hour,
    )
    if not any(pattern.days.occur_in(number) for number in pattern.months):
        cause = f"can never fire: day-of-month {quoted(day)} never falls in month {quoted(month)}"
        if weekday == "*":
            raise RecurrenceError(FIELD, f"{cause}; 'L' is a month's last day")
        raise RecurrenceError(FIELD, f"{cause} on day-of-week {quoted(weekday)}")
    return pattern


@lru_cache(maxsize=1024)  # most patterns differ only in the time of day, and can share this, their largest part
def _days(day: str, weekday: str) -> CronDays:
    items = day.split(",")
    return CronDays(
        of_month=frozenset(value for item in items if not item.endswith("W") for value in _days_of_month(item)),
        nearest=frozenset(_day_before_w(item) for item in items if item.endswith("W")),
        of_week=_of_week(weekday),
        # Debian cron looks only at the first character, so with '*/2' both fields must match.
        either=not day.startswith("*") and not weekday.startswith("*"),
    )


@lru_cache(maxsize=256)
def _of_week(weekday: str) -> frozenset[tuple[int, int]]:
    return frozenset(value for item in weekday.split(",") for value in _days_of_week(item))


def _day_before_w(item: str) -> int:
    if not re.fullmatch(r"(L|L-[0-9]+|[0-9]+)W", item):
        raise DAY.refusal(item, "needs one day before the W, such as '15W' or 'LW'; for Monday to Friday use 'MON-FRI'")
    return _days_of_month(item[:-1])[0]


def _days_of_month(item: str) -> list[int]:
    if from_end := re.fullmatch(r"L(?:-([0-9]+))?", item):
        days_before = int(from_end[1] or 0)
        if days_before > 30:
            raise DAY.refusal(item, "must be at most 30 days before the last")
        return [LAST - days_before]
    return DAY.values(item)


def _days_of_week(item: str) -> list[tuple[int, int]]:
    if item.startswith("L"):
        raise WEEKDAY.refusal(item, "needs a weekday before the L, such as '5L' or 'FRIL' for the last Friday")
    if item.endswith("L"):
        return [(WEEKDAY.value(item[:-1]) % 7, LAST)]
    if "#" in item:
        weekday, _, nth = item.partition("#")
        if nth not in ("1", "2", "3", "4", "5"):
            raise WEEKDAY.refusal(item, "needs 1 to 5 after the '#'; the last Friday of a month is '5L'")
        return [(WEEKDAY.value(weekday) % 7, int(nth))]
    return [(weekday % 7, nth) for weekday in WEEKDAY.values(item) for nth in range(1, 6)]
