"""The cost of a next occurrence, from text and an instant: `python -m bench.recurrence`. Fails if a ratio is missed."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import median
from time import process_time

from cronsim import CronSim

from duely_recurrence import Occurrence, Timeline, find_zone, parse_rule
from duely_recurrence.cron_syntax import parse_pattern

Next = Callable[[datetime], datetime]

ZONE = find_zone("Europe/London")
NEVER = datetime.max.replace(tzinfo=UTC)
# Both are Monday 4 January, so the old and the new rule have the same times.
OLD_START, NEW_START = datetime(1982, 1, 4, 9), datetime(2027, 1, 4, 9)
INSTANTS = [datetime(2027, 2, 5, tzinfo=UTC) + n * timedelta(hours=41, minutes=7, seconds=11) for n in range(200)]
ROUNDS = 21
MOST_OF_CRONSIM = 1.0
MOST_OF_NEW = 1.5

TYPICAL = ["*/5 * * * *", "0 * * * *", "30 2 * * *", "0 9 * * MON-FRI", "0 9 1 * *", "0 18 L * *", "0 9 * * 2#2"]
AGED = [
    ("cron", "0 9 * * MON-FRI"),
    ("every", "PT90M"),
    ("every", "P1M"),
    ("rrule", "FREQ=WEEKLY;BYDAY=TU,TH"),
    ("rrule", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"),
]


def duely_next(kind: str, text: str, start: datetime, instant: datetime) -> datetime:
    timeline = Timeline(parse_rule(kind, text, ZONE, start), ZONE)
    return next(timeline.following(Occurrence(instant, NEVER))).due_at


def duely_next_unseen(text: str, instant: datetime) -> datetime:
    parse_pattern.cache_clear()
    return duely_next("cron", text, NEW_START, instant)


def cronsim_next(text: str, instant: datetime) -> datetime:
    return next(CronSim(text, instant.astimezone(ZONE))).astimezone(UTC)


def microseconds(find: Next) -> float:
    began = process_time()
    for instant in INSTANTS:
        find(instant)
    return (process_time() - began) / len(INSTANTS) * 1e6


def compare(name: str, measured: Next, baseline: Next) -> float:
    for instant in INSTANTS:
        if measured(instant) != baseline(instant):
            sys.exit(f"{name}: after {instant} the answers differ, {measured(instant)} and {baseline(instant)}")
    # Taking turns spreads the machine's noise over both.
    rounds = [(microseconds(measured), microseconds(baseline)) for _ in range(ROUNDS)]
    ours, theirs = (median(times) for times in zip(*rounds, strict=True))
    print(f"  {name:<54}{ours:7.1f} us /{theirs:7.1f} us = {ours / theirs:.2f}")
    return ours / theirs


def main() -> None:
    print(f"Duely / cronsim (at most {MOST_OF_CRONSIM})")
    against_cronsim = [
        compare(text, partial(duely_next, "cron", text, NEW_START), partial(cronsim_next, text)) for text in TYPICAL
    ]
    print("The same, the first time a process meets the text (no limit)")
    for text in TYPICAL:
        compare(text, partial(duely_next_unseen, text), partial(cronsim_next, text))
    print(f"Started in {OLD_START.year} / in {NEW_START.year} (at most {MOST_OF_NEW})")
    against_new = [
        compare(f"{kind} {text}", *(partial(duely_next, kind, text, start) for start in (OLD_START, NEW_START)))
        for kind, text in AGED
    ]
    if max(against_cronsim) > MOST_OF_CRONSIM or max(against_new) > MOST_OF_NEW:
        sys.exit("A ratio is over its limit.")


if __name__ == "__main__":
    main()
