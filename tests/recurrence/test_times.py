from datetime import datetime

import pytest

from duely_recurrence import RecurrenceError, find_zone, parse_start, parse_time

LONDON = find_zone("Europe/London")


@pytest.mark.parametrize(
    ("text", "instant"),
    [
        ("2027-07-01", "2027-06-30T23:00:00"),
        (" 2027-07-01 9:00 ", "2027-07-01T08:00:00"),
        ("2027-07-01t09:00:00.000z", "2027-07-01T09:00:00"),
        ("2027-07-01T09:00:00.123456789Z", "2027-07-01T09:00:00.123456"),
        ("2027-07-01 09:00:00 +0530", "2027-07-01T03:30:00"),
        ("2027-07-01 09:00:00-03", "2027-07-01T12:00:00"),
        ("2027-07-01 09:00 UTC", "2027-07-01T09:00:00"),
        ("20270701T090000Z", "2027-07-01T09:00:00"),
        ("2027-03-28T01:30", "2027-03-28T01:30:00"),  # in the gap
        ("2027-10-31T01:30", "2027-10-31T00:30:00"),  # repeated
        ("9999-12-31T23:59:59Z", "9999-12-31T23:59:59"),
    ],
)
def test_a_time_is_read_as_an_instant_in_utc(text, instant):
    assert parse_time(text, LONDON, "end_at").isoformat() == instant + "+00:00"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "01/02/2027",
        "1798761600",
        "2027-01-31+02:00",
        "2027-01-31T09:00+01:99",
        "2027-01-31T09:00+24:00",
        "2027-01-31 9:00 PM",
        "2027-13-01",
        "2016-12-31T23:59:60Z",
        "２０２７-01-31",
        "0001-01-01T00:00+01:00",
        "9999-12-31T23:59-01:00",
        pytest.param("2" * 100_000, id="long"),
    ],
)
def test_a_bad_time_is_refused_under_its_field(text):
    with pytest.raises(RecurrenceError) as refusal:
        parse_time(text, LONDON, "end_at")
    assert refusal.value.field == "end_at"
    with pytest.raises(RecurrenceError) as refusal:
        parse_start(text, LONDON)
    assert refusal.value.field == "start_at"


@pytest.mark.parametrize(
    ("text", "wall", "fold"),
    [
        ("2027-07-01", datetime(2027, 7, 1), 0),
        ("2027-07-01T09:00Z", datetime(2027, 7, 1, 10), 0),
        ("2027-03-28T01:30", datetime(2027, 3, 28, 1, 30), 0),
        ("2027-10-31T01:30+01:00", datetime(2027, 10, 31, 1, 30), 0),
        ("2027-10-31T01:30Z", datetime(2027, 10, 31, 1, 30), 1),
    ],
)
def test_a_start_is_a_wall_time(text, wall, fold):
    start = parse_start(text, LONDON)
    assert (start, start.fold) == (wall, fold)
