from datetime import timedelta

import pytest

from duely import Transient


@pytest.mark.parametrize(
    ("asked", "granted"),
    [
        (None, None),
        (1.5, timedelta(seconds=1.5)),
        (timedelta(days=3), timedelta(days=3)),
        (timedelta(days=366), timedelta(days=366)),
        (-5, timedelta(0)),
    ],
)
def test_a_handler_waits_as_long_as_it_asks(asked, granted):
    busy = Transient("busy", retry_after=asked)
    assert (busy.retry_after, str(busy)) == (granted, "busy")


@pytest.mark.parametrize("asked", [1e30, timedelta.max])
def test_a_wait_beyond_a_year_is_cut_and_says_so(asked):
    busy = Transient("busy", retry_after=asked)
    assert (busy.retry_after, str(busy)) == (timedelta(days=366), "busy (retry_after was cut to 366 days)")
