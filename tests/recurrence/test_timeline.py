import random
from datetime import UTC, date, datetime, timedelta
from itertools import count, islice, takewhile

import pytest

from duely_recurrence import Occurrence, Timeline, find_zone, parse_calendar, parse_rule, parse_start

MIN, MAX = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
BEGINNING = Occurrence(MIN, MIN)
DAY = timedelta(days=1)
ROLLS = ("following", "preceding", "modified_following", "skip")
CLOCK_CHANGES = [
    ("UTC", "2027-05-31"),
    ("America/New_York", "2027-03-14"),
    ("America/New_York", "2027-11-07"),
    ("Europe/London", "2024-03-31"),
    ("Europe/Berlin", "2027-10-31"),
    ("Australia/Lord_Howe", "2027-10-03"),  # half an hour
    ("America/Santiago", "2027-09-05"),  # no midnight
    ("America/Havana", "2027-11-07"),  # two midnights
    ("America/Nuuk", "2027-03-27"),  # the day's last hour is missing
    ("America/St_Johns", "2010-11-07"),  # back from 00:01 to the day before
    ("Pacific/Apia", "2011-12-30"),  # the whole day is missing
    ("Pacific/Kwajalein", "1969-09-30"),  # 23 hours come twice
]
RULES = [
    ("cron", "*/30 0-3,23 * * *"),
    ("cron", "30 2 * * *"),
    ("cron", "0 9 * * 0,3"),
    ("every", "PT97M"),
    ("every", "PT31H"),
    ("every", "P1D"),
]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def timeline(text, roll=None, holidays=None, dates=(), *, kind="cron", zone="UTC", start="2027-01-01", **bounds):
    zone = find_zone(zone)
    calendar = roll and parse_calendar(holidays, tuple(map(str, dates)), roll)
    return Timeline(parse_rule(kind, text, zone, parse_start(start, zone)), zone, calendar, **bounds)


def first(line, number, position=BEGINNING):
    return list(islice(line.following(position), number))


def reference_due(line, nominal):
    local, calendar = nominal.astimezone(line.zone), line.calendar
    if calendar is None or calendar.is_open(local.date()):
        return nominal
    if calendar.roll == "skip":
        return None
    later, earlier = (
        next(filter(calendar.is_open, (local.date() + n * DAY for n in count(0, step)))) for step in (1, -1)
    )
    back = calendar.roll == "preceding" or (calendar.roll == "modified_following" and later.month != local.month)
    return datetime.combine(earlier if back else later, local.time().replace(fold=0), line.zone).astimezone(UTC)


@pytest.mark.parametrize("roll", [None, *ROLLS])
@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES)
def test_a_timeline_agrees_with_moving_every_time_and_sorting(zone, change, roll):
    chance = random.Random(f"{zone} {change} {roll}")
    middle = utc(change)
    for kind, text in RULES:
        closed = [(middle + n * DAY).date() for n in range(-4, 5) if chance.random() < 0.55]
        after, until = (middle + side * timedelta(minutes=30 * chance.randrange(100, 300)) for side in (-1, 1))
        start = f"{(middle - 20 * DAY).date()}T{chance.choice(['00:00', '02:30', '23:30:00.25'])}"
        place = chance.choice([None, None, "GB-ENG", "SA"])
        line = timeline(text, roll, place, closed, kind=kind, zone=zone, start=start, after=after, until=until)
        dues = {at: reference_due(line, at) for at in takewhile(until.__ge__, line.rule.after(after))}
        expected = sorted((due, at) for at, due in dues.items() if due)

        assert list(line.following(BEGINNING)) == expected
        assert {at: line.due_of(at) for at in dues} == dues
        positions = chance.sample(expected, min(12, len(expected)))
        positions += [(due, edge) for due, _ in positions[:3] for edge in (MIN, MAX)]
        positions += [(middle + chance.uniform(-7, 7) * DAY, middle) for _ in range(4)]
        for position in positions:
            assert first(line, 20, Occurrence(*position)) == [each for each in expected if each > position][:20]


def test_times_that_roll_onto_one_instant_all_run():
    monday = utc("2027-01-04T09:00")
    assert first(timeline("0 9 * * *", "following", "US"), 4) == [(monday, monday - n * DAY) for n in (3, 2, 1, 0)]


def test_times_that_roll_into_a_gap_move_on_and_change_places():
    line = timeline("0,30 2,3 13 3 *", "following", dates=["2027-03-13"], zone="America/New_York")
    assert [(f"{due:%d %H:%M}", f"{nominal:%H:%M}") for due, nominal in first(line, 4)] == [
        ("14 07:00", "07:00"),
        ("14 07:00", "08:00"),
        ("14 07:30", "07:30"),
        ("14 07:30", "08:30"),
    ]


class Counted:
    def __init__(self, rule):
        self.rule, self.times = rule, 0

    def after(self, instant):
        for time in self.rule.after(instant):
            self.times += 1
            yield time


@pytest.mark.parametrize("roll", ROLLS)
@pytest.mark.parametrize("day", ["2027-05-31", "2027-06-15", "2027-07-01"])
def test_an_every_second_rule_over_a_closed_month_is_never_listed(roll, day):
    line = timeline("* * * * * *", roll, dates=[date(2027, 6, n) for n in range(1, 31)])
    rule = Counted(line.rule)
    assert first(Timeline(rule, line.zone, line.calendar), 1, Occurrence(utc(f"{day}T12:00"), MAX))
    assert rule.times < 100


@pytest.mark.parametrize("text", ["0 9 * * SAT", "* * * * * SAT,SUN", "0 9 25 12 *"])
def test_the_search_ends_when_the_calendar_skips_everything(text):
    assert first(timeline(text, "skip", "US"), 1) == []


@pytest.mark.parametrize(
    ("line", "due"),
    [
        (timeline("0 0 29 2 *", "skip", "US", start="2032-01-01"), "2036-02-29"),
        (timeline("P100Y", "skip", "US", kind="every", start="2027-01-02"), "2127-01-02"),
        (timeline("0 0 1 6 *", "skip", dates=[f"{year}-06-01" for year in range(2027, 2127)]), "2127-06-01"),
        (timeline("0 0 * * SAT", "skip", "CN", start="2024-01-01"), "2024-05-11"),
    ],
)
def test_a_sparse_occurrence_is_still_found(line, due):
    assert first(line, 1) == [(utc(due), utc(due))]


@pytest.mark.parametrize("roll", [None, *ROLLS])
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_ends_of_time_do_not_overflow(roll, zone):
    line = timeline("0 9 * * *", roll, "US", zone=zone, start="9998-12-21", after=MIN, until=MAX)
    assert len(list(line.following(BEGINNING))) >= 9
    assert first(line, 1, Occurrence(MAX, MAX)) == first(line, 1, Occurrence(MAX, MIN)) == []
    assert line.due_of(MIN) is line.due_of(MAX) is None
    assert first(timeline("0 9 * * *", roll, "US", zone=zone, start="1000-01-01"), 1)


def test_only_a_time_of_the_rule_within_the_bounds_has_a_due_time():
    line = timeline("0 9 * * *", after=utc("2027-02-01T09:00"), until=utc("2027-02-03T09:00"))
    asked = ["01T09:00", "02T09:00", "02T09:00:00.000001", "02T08:59:59.999999", "03T09:00", "04T09:00"]
    assert [text for text in asked if line.due_of(utc(f"2027-02-{text}"))] == ["02T09:00", "03T09:00"]
