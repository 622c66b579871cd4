"""RRULEs as people type them, the choices that RFC 5545 leaves open, and rules that are old, sparse or dead."""

from datetime import UTC, datetime
from itertools import islice

import pytest

from duely_recurrence import RecurrenceError, find_zone, parse_rule, parse_start, parse_time


def times(text, start="2027-01-01T09:00", zone="UTC", after="1000-01-01", count=4):
    zone = find_zone(zone)
    rule = parse_rule("rrule", text, zone, parse_start(start, zone))
    return list(islice(rule.after(parse_time(after, zone, "after")), count))


def utc(*texts):
    return [datetime.fromisoformat(text).replace(tzinfo=UTC) for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        "rrule:freq=weekly;byday=mo,th",
        " RRULE: FREQ = WEEKLY ; BYDAY = MO, TH ;\r\n",
        "BYDAY=TH,MO,MO;;INTERVAL=01;FREQ=WEEKLY;",
        "FREQ=WEEKLY;\u00a0BYDAY=MO,TH",
    ],
)
def test_a_rule_as_people_type_it_means_the_same(text):
    assert times(text, count=2) == utc("2027-01-04T09:00", "2027-01-07T09:00")


@pytest.mark.parametrize(
    ("until", "runs"),
    [
        ("20270103", 3),
        ("2027-01-03", 3),
        ("20270103T210000", 3),
        ("20270103T205959", 2),
        ("20270104T020000Z", 3),
        ("20270104T015959Z", 2),
        ("99991231", 4),
        ("99991231T235959Z", 4),
        ("99991231T235959", 4),
    ],
)
def test_until_is_inclusive_and_local_unless_it_ends_in_z(until, runs):
    assert len(times(f"FREQ=DAILY;UNTIL={until}", "2027-01-01T21:00", "America/New_York")) == runs


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("", "FREQ is missing"),
        ("DTSTART;TZID=Europe/London:20270101T090000\nRRULE:FREQ=DAILY", "DTSTART.*start_at"),
        ("RRULE:FREQ=DAILY\nEXDATE:20270102T090000Z", "EXDATE.*override"),
        ("RRULE:FREQ=DAILY\nRRULE:FREQ=WEEKLY", "one RRULE"),
        ("FREQ=DAILY COUNT=3", "put ';' between"),
        ("FREQ=FORTNIGHTLY", "FREQ must be"),
        ("FREQ=DAILY;INTERVALL=2", "did you mean INTERVAL"),
        ("FREQ=DAILY;BYHOUR=1;BYHOUR=2", "BYHOUR is given twice"),
        ("FREQ=DAILY;BYDAY=", "BYDAY has no value"),
        ("FREQ=DAILY;BYDAY=MON", "'MON' in BYDAY"),
        ("FREQ=MONTHLY;BYDAY=0MO", "'0' in BYDAY"),
        ("FREQ=MONTHLY;BYMONTHDAY=\u20131", "U.2013"),
        ("FREQ=DAILY;BYHOUR=24", "BYHOUR must be 0 to 23"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL must be 1 to"),
        ("FREQ=DAILY;INTERVAL=1000001", "longer FREQ"),
        ("FREQ=DAILY;COUNT=10001", "max_runs"),
        ("FREQ=YEARLY;COUNT=9999", "COUNT=9999 is not reached"),
        ("FREQ=DAILY;UNTIL=20270230", "UNTIL.*does not exist"),
        ("FREQ=WEEKLY;BYDAY=2TU", "numbered BYDAY"),
        ("FREQ=WEEKLY;BYMONTHDAY=1", "BYMONTHDAY cannot be used"),
        ("FREQ=MONTHLY;BYSETPOS=1", "BYSETPOS needs"),
        ("FREQ=MONTHLY;SKIP=BACKWARD", "RSCALE=GREGORIAN"),
        ("RSCALE=HEBREW;FREQ=YEARLY", "RSCALE must be GREGORIAN"),
        ("FREQ=DAILY;UNTIL=20261231", "never fire: UNTIL"),
        ("FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30", "never fire: no date matches BYMONTH and BYMONTHDAY"),
        ("FREQ=MONTHLY;BYDAY=6MO", "never fire: no date matches BYDAY"),
        ("FREQ=SECONDLY;BYHOUR=9;BYSETPOS=2", "never fire.*BYSETPOS"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TU;BYSETPOS=3", "never fire.*enough times for BYSETPOS"),
        ("FREQ=HOURLY;INTERVAL=2;BYHOUR=10", "never fire.*INTERVAL=2 never meet BYHOUR"),
        ("FREQ=MINUTELY;INTERVAL=10080;BYDAY=MO", "never fire.*INTERVAL=10080 never meet BYDAY"),
        ("FREQ=MONTHLY;INTERVAL=12;BYMONTH=2", "never fire.*INTERVAL=12 never meet BYMONTH"),
        ("FREQ=YEARLY;INTERVAL=4;BYMONTH=2;BYMONTHDAY=29", "never fire.*INTERVAL=4"),
        ("FREQ=MINUTELY;BYSECOND=60", "never fire: BYSECOND"),
    ],
)
def test_a_refusal_names_the_part_at_fault(text, hint):
    with pytest.raises(RecurrenceError, match=hint) as refusal:
        times(text)
    assert refusal.value.field == "recurrence.rrule"


def test_count_counts_instants_so_a_gap_costs_no_run():
    found = times("FREQ=HOURLY;COUNT=3", "2027-03-14T01:00", "America/New_York")
    assert found == utc("2027-03-14T06:00", "2027-03-14T07:00", "2027-03-14T08:00")


def test_a_start_in_either_pass_of_a_repeated_hour_is_the_first_time():
    for offset, first in (("-04:00", "2026-11-01T05:30"), ("-05:00", "2026-11-01T06:30")):
        found = times("FREQ=DAILY;COUNT=2", f"2026-11-01T01:30{offset}", "America/New_York")
        assert found == utc(first, "2026-11-02T06:30")


def test_a_week_number_alone_keeps_the_weekday_of_the_start():
    assert times("FREQ=YEARLY;BYWEEKNO=20", count=2) == utc("2027-05-21T09:00", "2028-05-19T09:00")


def test_a_day_that_skip_moves_onto_another_fires_once():
    found = times("RSCALE=GREGORIAN;FREQ=MONTHLY;BYMONTHDAY=1,30,31;SKIP=FORWARD", "2027-02-01", count=3)
    assert found == utc("2027-02-01", "2027-03-01", "2027-03-30")


def test_a_rule_a_thousand_years_old_keeps_its_step():
    [time] = times("FREQ=SECONDLY;INTERVAL=86399", "1027-01-01", after="2027-01-01", count=1)
    start, after = utc("1027-01-01", "2027-01-01")
    assert (time - start).total_seconds() % 86399 == 0 < (time - after).total_seconds() <= 86399


def test_times_centuries_apart_are_found():
    found = times("FREQ=YEARLY;INTERVAL=100", "2000-02-29", count=3)
    assert found == utc("2000-02-29", "2400-02-29", "2800-02-29")
    assert times("FREQ=YEARLY;INTERVAL=1000000") == utc("2027-01-01T09:00")


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_rule_stops_at_the_end_of_time(zone):
    assert times("FREQ=HOURLY", zone=zone, after="9998-12-31T22:00Z") == utc("9998-12-31T23:00")
    assert times("FREQ=HOURLY", zone=zone, after="9999-12-31T23:59Z") == []
