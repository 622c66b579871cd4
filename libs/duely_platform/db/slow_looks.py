"""Keeps a queue quick while anything holds an old snapshot, as `pg_dump` does.

Postgres then keeps the entries of all finished work at the head of the queue's index, and a *whole look* has to read
past them. Once that is slow, the next looks start from a *mark*: the point before which there was last seen to be
nothing. Work that arrives behind the mark waits for the next whole look.
"""

import time
from datetime import UTC, datetime, timedelta

NO_MARK = datetime(1, 1, 2, tzinfo=UTC)

_SLOW_SECONDS = 0.01
# A slow look is followed by this many times as long without one, so that they take a small share of the time.
_REST = 15
_LONGEST_REST_SECONDS = 5
# Work is stored a little after it is due.
_ON_ITS_WAY = timedelta(seconds=2)


class SlowLooks:
    def __init__(self) -> None:
        self._rest_until = 0.0

    @property
    def is_whole_look_due(self) -> bool:
        return time.monotonic() >= self._rest_until

    def was_slow(self, seconds: float) -> bool:
        """Notes how long a whole look took. Ask Postgres, since a busy event loop makes every statement seem slow."""
        if is_slow := seconds >= _SLOW_SECONDS:
            self._rest_until = time.monotonic() + min(_REST * seconds, _LONGEST_REST_SECONDS)
        return is_slow


def mark_for(head: datetime | None, now: datetime) -> datetime:
    return min(head or now, now - _ON_ITS_WAY)
