"""Seeded random RRULEs against a reference that lists every period from the start and asks of each day in turn."""

from bisect import bisect_right
from calendar import isleap, monthrange
from datetime import UTC, date, datetime, timedelta
from itertools import count, islice, product, takewhile
from random import Random

import pytest
from dateutil.rrule import rrulestr

from duely_recurrence import RecurrenceError, find_zone, parse_rule

SECOND, DAY = timedelta(seconds=1), timedelta(days=1)
WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
UNITS = {"SECONDLY": 1, "MINUTELY": 60, "HOURLY": 3600, "DAILY": 86400}
SPANS = {"SECONDLY": 0.04, "MINUTELY": 1.5, "HOURLY": 60, "DAILY": 800, "WEEKLY": 1500, "MONTHLY": 1500, "YEARLY": 3300}
# A zone, and the wall time at which its clocks change.
CHANGES = [
    ("America/New_York", "2027-03-14T02:00"),
    ("America/New_York", "2026-11-01T02:00"),
    ("Europe/Dublin", "2027-03-28T01:00"),
    ("Australia/Lord_Howe", "2025-04-06T02:00"),
    ("Australia/Lord_Howe", "2025-10-05T02:00"),
    ("Antarctica/Troll", "2025-03-30T01:00"),
    ("America/Santiago", "2025-09-07T00:00"),
    ("America/St_Johns", "2006-10-29T00:01"),
    ("Asia/Kathmandu", "1986-01-01T00:00"),
    ("Pacific/Apia", "2011-12-30T00:00"),
    ("Pacific/Kwajalein", "1969-10-01T00:00"),
    ("UTC", "2100-03-01T00:00"),
]


def random_rule(random, freq, change):
    rule = {"FREQ": freq, "INTERVAL": random.choice([1, 1, 1, 2, 3, 5, 7, 45]), "WKST": random.choice(WEEKDAYS)}
    long = freq in ("MONTHLY", "YEARLY")

    def maybe(name, chance, values, most=3):
        if random.random() < chance:
            rule[name] = random.sample(values, random.randint(1, most))

    rare = 0.1 if freq in ("SECONDLY", "MINUTELY") else 0.35
    maybe("BYMONTH", rare, [1, 2, 3, 4, 12, change.month], 4)
    maybe("BYMONTHDAY", rare * (freq != "WEEKLY"), [1, 13, 29, 30, 31, -1, -30, -31, change.day])
    maybe("BYYEARDAY", 0.15 * (freq in ("YEARLY", "HOURLY")), [1, 60, 100, 366, -1, -306, -366])
    maybe("BYWEEKNO", 0.3 * (freq == "YEARLY"), [1, 2, 9, 52, 53, -1, -52, -53])
    numbers = [0, 0, 1, 2, 5, -1, -5, 53] if long and "BYWEEKNO" not in rule and random.random() < 0.5 else [0]
    maybe("BYDAY", rare + 0.1, list(product(numbers, range(7))), 5)
    maybe("BYHOUR", 0.4, [0, 1, 2, 3, 23, change.hour])
    maybe("BYMINUTE", 0.3, [0, 1, 15, 30, 45, 59])
    maybe("BYSECOND", 0.2, [0, 1, 30, 59])
    if any(name.startswith("BY") for name in rule):
        maybe("BYSETPOS", 0.3, [1, 2, 3, 8, -1, -2])
    if long and random.random() < 0.4:
        rule |= {"RSCALE": "GREGORIAN", "SKIP": random.choice(["BACKWARD", "FORWARD"])}
    return rule


def text_of(rule):
    def written(value):
        if isinstance(value, list):
            return ",".join(map(written, value))
        return f"{value[0] or ''}{WEEKDAYS[value[1]]}" if isinstance(value, tuple) else str(value)

    return ";".join(f"{name}={written(value)}" for name, value in rule.items())


def is_listed(values, number, total):
    return number in values or number - total - 1 in values


def day_passes(rule, day):
    """The day parts that never move a day."""
    in_year = day.timetuple().tm_yday, 365 + isleap(day.year)
    if "BYYEARDAY" in rule and not is_listed(rule["BYYEARDAY"], *in_year):
        return False
    if "BYWEEKNO" in rule:
        middle = day + (3 - (day.weekday() - WEEKDAYS.index(rule["WKST"])) % 7) * DAY
        week = (middle.timetuple().tm_yday + 6) // 7
        if not is_listed(rule["BYWEEKNO"], week, week + (date(middle.year, 12, 31) - middle).days // 7):
            return False
    in_month = rule["FREQ"] == "MONTHLY" or "BYMONTH" in rule
    number, total = (day.day, monthrange(day.year, day.month)[1]) if in_month else in_year
    places = (0, (number + 6) // 7, -1 - (total - number) // 7)
    return "BYDAY" not in rule or any((place, day.weekday()) in rule["BYDAY"] for place in places)


def month_days(rule, year, month):
    if month not in rule.get("BYMONTH", [month]):
        return
    first, length = date(year, month, 1), monthrange(year, month)[1]
    skip = rule.get("SKIP")
    for number in rule.get("BYMONTHDAY", range(1, length + 1)):
        if abs(number) <= length:
            yield first + (number - 1 if number > 0 else length + number) * DAY
        elif skip:
            beyond = first + length * DAY if number > 0 else first
            yield beyond if skip == "FORWARD" else beyond - DAY


def period(rule, start, step):
    """When a period begins, and its days."""
    freq = rule["FREQ"]
    if freq in ("YEARLY", "MONTHLY"):
        year, month = divmod(start.year * 12 + start.month - 1 + step * (12 if freq == "YEARLY" else 1), 12)
        months = range(1, 13) if freq == "YEARLY" else [month + 1]
        return datetime(year, months[0], 1), {day for each in months for day in month_days(rule, year, each)}
    if freq == "WEEKLY":
        begins = start + (7 * step - (start.weekday() - WEEKDAYS.index(rule["WKST"])) % 7) * DAY
        days = [begins.date() + n * DAY for n in range(7)]
    else:
        begins = start + step * UNITS[freq] * SECOND
        days = [begins.date()]
    days = [day for day in days if day.month in rule.get("BYMONTH", [day.month])]
    if "BYMONTHDAY" in rule:
        days = [day for day in days if is_listed(rule["BYMONTHDAY"], day.day, monthrange(day.year, day.month)[1])]
    return begins, days


def reference_walls(rule, start, end):
    rule, freq = dict(rule), rule["FREQ"]
    if not {"BYDAY", "BYMONTHDAY", "BYYEARDAY"} & set(rule):
        if freq == "WEEKLY" or "BYWEEKNO" in rule:
            rule["BYDAY"] = [(0, start.weekday())]
        elif freq in ("MONTHLY", "YEARLY"):
            rule["BYMONTHDAY"] = [start.day]
            rule.setdefault("BYMONTH", [start.month] if freq == "YEARLY" else range(1, 13))
    walls = set()
    for step in count(0, rule["INTERVAL"]):
        begins, days = period(rule, start, step)
        if begins > end + 2 * min(DAY, UNITS.get(freq, 86400) * SECOND):
            break
        clock = []
        for name, length in (("hour", 3600), ("minute", 60), ("second", 1)):
            own = getattr(begins if freq in UNITS else start, name)
            values = rule.get(f"BY{name.upper()}", [own])
            clock.append({value for value in values if UNITS.get(freq, 86400) > length or value == own})
        found = sorted(
            datetime(day.year, day.month, day.day, *time)
            for day in days
            if day_passes(rule, day)
            for time in product(*clock)
        )
        if "BYSETPOS" in rule:
            found = [wall for n, wall in enumerate(found, 1) if is_listed(rule["BYSETPOS"], n, len(found))]
        walls.update(found)
    return sorted(wall for wall in walls if start <= wall <= end)


def samples(freq, how_many):
    random = Random(freq)
    for _ in range(how_many):
        name, wall = random.choice(CHANGES)
        change, span = datetime.fromisoformat(wall), SPANS[freq] * DAY
        rule = random_rule(random, freq, change)
        start = (change - span * random.uniform(-0.1, 0.6)).replace(microsecond=0)
        if freq not in UNITS and random.random() < 0.3:
            start = start.replace(month=1, day=random.randint(29, 31))
        yield random, rule, find_zone(name), start, (start + span).replace(microsecond=0)


@pytest.mark.parametrize("freq", SPANS)
def test_no_time_is_lost_doubled_or_out_of_order_from_any_starting_point(freq):
    fired = 0
    for random, rule, zone, start, end in samples(freq, 100):
        text, label = text_of(rule), (text_of(rule), zone.key, start)
        first, edge, *instants = (
            wall.replace(tzinfo=zone).astimezone(UTC) for wall in (start, end, *reference_walls(rule, start, end))
        )
        # If `end` is in a gap, later wall times have earlier instants.
        edge = min(edge, end.replace(tzinfo=zone, fold=1).astimezone(UTC))
        expected = sorted({time for time in instants if first <= time <= edge})
        try:
            ours = parse_rule("rrule", text, zone, start)
        except RecurrenceError as error:
            assert "can never fire" in str(error) and not expected, label
            continue
        assert list(takewhile(edge.__ge__, ours.after(first - 400 * DAY))) == expected, label
        fired += bool(expected)
        for near in random.sample(expected, min(5, len(expected))):
            after = near + random.choice([0, -0.5, 0.5, random.uniform(-4000, 4000)]) * SECOND
            rest = expected[bisect_right(expected, after) :][:3]
            assert list(islice(ours.after(after), len(rest))) == rest, (label, after)
        if expected:
            most = random.randint(1, min(200, len(expected)))
            for ending in (f"COUNT={most}", f"UNTIL={expected[most - 1]:%Y%m%dT%H%M%SZ}"):
                ended = parse_rule("rrule", f"{text};{ending}", zone, start)
                assert list(ended.after(first - DAY)) == expected[:most], (label, ending)
    assert fired >= 30


def dateutil_is_right(rule):
    """It has no SKIP, cuts the first week short, intersects mixed BYDAYs, and miscounts weeks and a missing 53MO."""
    numbers = {number for number, _ in rule.get("BYDAY", [])}
    cut_week = rule["FREQ"] == "WEEKLY" and "BYSETPOS" in rule
    return not ({"SKIP", "BYWEEKNO"} & set(rule) or cut_week or 53 in numbers or (0 in numbers and len(numbers) > 1))


@pytest.mark.parametrize("freq", SPANS)
def test_dateutil_agrees_where_it_is_right(freq):
    compared = 0
    for _, rule, _, start, end in samples(freq, 60):
        # It spins on a rule that has no next time, so it is asked only for times known to exist.
        if dateutil_is_right(rule) and (known := len(reference_walls(rule, start, end)[:30])):
            ours = parse_rule("rrule", text_of(rule), find_zone("UTC"), start).after(datetime(1900, 1, 1, tzinfo=UTC))
            theirs = rrulestr(text_of(rule), dtstart=start.replace(tzinfo=UTC))
            assert list(islice(ours, known)) == list(islice(theirs, known)), (text_of(rule), start)
            compared += 1
    assert compared >= 5
