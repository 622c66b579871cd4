import zoneinfo
from datetime import datetime, timedelta
from importlib.resources import files

import pytest

from duely_recurrence import RecurrenceError, find_zone


@pytest.mark.parametrize(
    ("name", "key"), [(" europe/LONDON ", "Europe/London"), ("utc", "UTC"), ("us/eastern", "US/Eastern")]
)
def test_a_name_matches_in_any_case(name, key):
    assert find_zone(name).key == key


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Europe/Londn", "did you mean 'Europe/London'"),
        ("New York", "did you mean 'America/New_York'"),
        ("Asia/Sydney", "did you mean 'Australia/Sydney'"),
        ("GMT+2", "name a place"),
        ("+02:00", "name a place"),
        ("CEST", "use an IANA name"),
        ("", "use an IANA name"),
        ("../zones", "use an IANA name"),
        ("localtime", "use an IANA name"),
        pytest.param("x" * 100_000, "use an IANA name", id="long"),
    ],
)
def test_an_unknown_zone_gets_a_hint(name, hint):
    with pytest.raises(RecurrenceError, match=hint) as refusal:
        find_zone(name)
    assert refusal.value.field == "timezone"


def test_the_hosts_zone_files_are_not_used(tmp_path):
    (tmp_path / "Asia").mkdir()
    (tmp_path / "Asia/Thimphu").write_bytes(files("tzdata").joinpath("zoneinfo/UTC").read_bytes())
    zoneinfo.reset_tzpath([tmp_path])
    try:
        assert find_zone("Asia/Thimphu").utcoffset(datetime(2020, 1, 1)) == timedelta(hours=6)
    finally:
        zoneinfo.reset_tzpath()
