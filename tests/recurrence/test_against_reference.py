"""Seeded random rules against references that watch the clock minute by minute, or count every step from the start."""

import re
from bisect import bisect_right
from datetime import UTC, date, datetime, timedelta
from functools import cache
from itertools import count, islice, pairwise, takewhile
from random import Random

import pytest
from cronsim import CronSim

from duely_recurrence import RecurrenceError, find_zone, parse_rule, parse_start

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
LONG_AGO = datetime(1980, 1, 1)

# A zone, and a day on which its clocks change.
CHANGES = [
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2026-11-01"),
    ("America/New_York", "2300-11-04"),  # past the table of transitions
    ("Europe/Dublin", "2027-03-28"),  # winter is its daylight saving time
    ("Europe/Dublin", "2027-10-31"),
    ("Australia/Lord_Howe", "2025-04-06"),  # by half an hour
    ("Australia/Lord_Howe", "2025-10-05"),
    ("Antarctica/Troll", "2025-03-30"),  # by two hours
    ("Antarctica/Troll", "2025-10-26"),
    ("America/Havana", "2025-03-09"),  # at midnight
    ("America/Havana", "2025-11-02"),
    ("America/St_Johns", "2006-10-29"),  # from 00:01 back into the day before
    ("Pacific/Chatham", "2025-09-28"),  # at 02:45
    ("Asia/Kathmandu", "1986-01-01"),  # by a quarter of an hour
    ("Pacific/Apia", "2011-12-30"),  # a day lost
    ("Pacific/Kwajalein", "1969-09-30"),  # 23 hours repeated
]


@cache
def clock_readings(name, day):
    """Each minute of the five days round a change, with what the clocks read then."""
    first = datetime.fromisoformat(day).replace(tzinfo=UTC) - 2 * DAY
    instants = [first + n * MINUTE for n in range(5 * 1440)]
    readings = [(instant, instant.astimezone(find_zone(name)).replace(tzinfo=None)) for instant in instants]
    [change] = [now for (_, before), (now, wall) in pairwise(readings) if wall - before != MINUTE]
    return readings, change


def random_field(random, low, high, near):
    """A field's text and, worked out apart from it, its values."""
    step = random.randint(2, min(20, high - low))
    last = random.randint(near, high)
    some = {near, *random.sample(range(low, high + 1), 2)}
    return random.choice(
        [
            ("*", set(range(low, high + 1))),
            (f"*/{step}", set(range(low, high + 1, step))),
            (f"{near}", {near}),
            (f"{near}-{last}", set(range(near, last + 1))),
            (f"{near}-{last}/{step}", set(range(near, last + 1, step))),
            (",".join(map(str, sorted(some))), some),
        ]
    )


def watch_the_clock(readings, minutes, hours, weekdays, real_time):
    def matches(wall):
        return wall.minute in minutes and wall.hour in hours and wall.isoweekday() % 7 in weekdays

    if real_time:
        return [instant for instant, wall in readings if matches(wall)]
    fired, latest = [], readings[0][1] - MINUTE
    for instant, wall in readings:
        due = False
        while latest < wall:
            latest += MINUTE
            due = due or matches(latest)
        if due:
            fired.append(instant)
    return fired


def assert_same_from_any_point(rule, expected, points, end):
    for point in points:
        found = list(islice(takewhile(lambda time: time <= end, rule.after(point)), 3))
        assert found == expected[bisect_right(expected, point) :][:3], (rule, point)


@pytest.mark.parametrize(("name", "day"), CHANGES)
def test_cron_fires_as_one_watching_the_clock_would(name, day):
    random, zone = Random(name + day), find_zone(name)
    readings, change = clock_readings(name, day)
    begin, end = readings[0][0], readings[-1][0]
    hour_of_change = (change - MINUTE).astimezone(zone).hour
    for _ in range(25):
        minute, minutes = random_field(random, 0, 59, random.randrange(60))
        hour, hours = random_field(random, 0, 23, (hour_of_change + random.randint(0, 1)) % 24)
        weekday, weekdays = random.choice([("*", range(7)), ("*", range(7)), ("0", {0}), ("1-6", range(1, 7))])
        text = f"{minute} {hour} * * {weekday}"
        expected = watch_the_clock(readings, minutes, hours, weekdays, "*" in minute + hour)
        rule = parse_rule("cron", text, zone, datetime(1950, 1, 1))

        assert list(takewhile(end.__ge__, rule.after(begin - timedelta(seconds=1)))) == expected, text
        points = [change + timedelta(seconds=random.uniform(-9000, 9000)) for _ in range(15)]
        edges = [change + timedelta(seconds=seconds) for seconds in (-1, -0.5, 0, 1)]
        assert_same_from_any_point(rule, expected, points + edges, end)

        start = points[0].replace(second=0, microsecond=0)
        late = parse_rule("cron", text, zone, parse_start(start.isoformat(), zone))
        assert_same_from_any_point(late, [time for time in expected if time >= start], [begin], end)


def is_last(day, step):
    return (day + step * DAY).month != day.month


DAYS_OF_MONTH = {
    "*": lambda day: True,
    "*/15": lambda day: day.day in (1, 16, 31),
    "29": lambda day: day.day == 29,
    "31": lambda day: day.day == 31,
    "8-14": lambda day: 8 <= day.day <= 14,
    "1,L": lambda day: day.day == 1 or is_last(day, 1),
    "L-2": lambda day: (day + 3 * DAY).day == 1,
}
DAYS_OF_WEEK = {
    "*": lambda day: True,
    "*/3": lambda day: day.isoweekday() in (7, 3, 6),
    "5-7": lambda day: day.isoweekday() >= 5,
    "7L": lambda day: day.isoweekday() == 7 and is_last(day, 7),
    "TUE#2": lambda day: day.isoweekday() == 2 and 8 <= day.day <= 14,
    "1#5,WED": lambda day: (day.isoweekday() == 1 and day.day > 28) or day.isoweekday() == 3,
}


@pytest.mark.parametrize("of_month", DAYS_OF_MONTH)
def test_day_fields_combine_as_in_debian_cron(of_month):
    days = [date(2090, 1, 1) + n * DAY for n in range(40 * 366)]  # 2100 is no leap year
    for of_week, by_weekday in DAYS_OF_WEEK.items():
        combine = all if "*" in (of_month[0], of_week[0]) else any
        matching = [day for day in days if combine([DAYS_OF_MONTH[of_month](day), by_weekday(day)])]
        for month, months in {"2": {2}, "4,DEC": {4, 12}}.items():
            expected = [day for day in matching if day.month in months]
            arguments = "cron", f"0 9 {of_month} {month} {of_week}", find_zone("UTC"), LONG_AGO
            if not expected:
                with pytest.raises(RecurrenceError, match="never fire"):
                    parse_rule(*arguments)
                continue
            found = (time.date() for time in parse_rule(*arguments).after(datetime(2090, 1, 1, tzinfo=UTC)))
            assert list(takewhile(days[-1].__ge__, found)) == expected, arguments


def test_six_fields_agree_with_cronsim_where_clocks_never_change():
    random = Random(6)
    for _ in range(300):
        bounds = [(0, 59), (0, 59), (0, 23), (1, 28), (1, 12), (0, 7)]
        text = " ".join(random_field(random, low, high, random.randint(low, high))[0] for low, high in bounds)
        text = re.sub(r"\b(\d+)-\1/\d+", r"\1", text)  # cronsim reads '5-5/2' as '5/2'
        point = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=random.randrange(10**8))
        rule = parse_rule("cron", text, find_zone("UTC"), LONG_AGO)
        assert list(islice(rule.after(point), 20)) == list(islice(CronSim(text, point), 20)), text


def step_through_the_calendar(start, months, days):
    for index in count():
        day = start.replace(day=1)
        for _ in range(index * months):
            day = (day + 32 * DAY).replace(day=1)
        while day.day < start.day and not is_last(day, 1):
            day += DAY
        yield day + index * days * DAY


@pytest.mark.parametrize(("name", "day"), CHANGES)
def test_a_calendar_interval_gives_every_step_from_its_start(name, day):
    random, zone = Random(name + day), find_zone(name)
    _, change = clock_readings(name, day)
    for months, days in [(0, 1), (0, 1), (0, 1), (0, 3), (0, 14), (1, 0), (1, 0), (3, 0), (12, 0), (1, 15)]:
        near = (change - MINUTE).astimezone(zone).replace(tzinfo=None) + random.randint(-60, 90) * MINUTE
        start = near - random.randrange(20) * days * DAY
        if months:
            start = start.replace(month=1, day=random.randint(27, 31))
        walls = islice(step_through_the_calendar(start, months, days), 30)
        expected = sorted({wall.replace(tzinfo=UTC) - zone.utcoffset(wall) for wall in walls})
        rule = parse_rule("every", f"P{months}M{days}D", zone, start)

        assert list(islice(rule.after(expected[0] - 999 * DAY), len(expected))) == expected, rule
        points = [time + timedelta(seconds=seconds) for time in expected for seconds in (-1, 0)]
        assert_same_from_any_point(rule, expected, [*points, change], expected[-1])


@pytest.mark.parametrize(("name", "day"), CHANGES)
def test_an_elapsed_interval_ignores_the_clocks(name, day):
    random, zone = Random(name + day), find_zone(name)
    _, change = clock_readings(name, day)
    for _ in range(10):
        seconds = random.choice([1, 7, 1800, 5400, 86400])
        expected = [change + timedelta(seconds=random.randint(-7200, 3600))]
        while len(expected) < 50:
            expected.append(expected[-1] + timedelta(seconds=seconds))
        rule = parse_rule("every", str(seconds), zone, parse_start(expected[0].isoformat(), zone))

        assert list(islice(rule.after(change - DAY), 50)) == expected, rule
        points = [time + timedelta(seconds=random.choice([-0.5, 0, 0.5])) for time in expected]
        assert_same_from_any_point(rule, expected, points, expected[-1])
