"""What a handler or a check can say about an effect."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

_LONGEST_WAIT = timedelta(days=366)


class Transient(Exception):
    """It had no effect, and may work later."""

    def __init__(self, *args: object, retry_after: timedelta | float | None = None) -> None:
        seconds = retry_after.total_seconds() if isinstance(retry_after, timedelta) else retry_after
        if seconds is not None and seconds > _LONGEST_WAIT.total_seconds():
            said = f"{Exception(*args)} (retry_after was cut to {_LONGEST_WAIT.days} days)"
            args, seconds = (said.strip(),), _LONGEST_WAIT.total_seconds()
        super().__init__(*args)
        self.retry_after = None if seconds is None else timedelta(seconds=max(seconds, 0))


class Permanent(Exception):
    """It had no effect, and trying again would not help."""


class Declined(Exception):
    """It had no effect, and this key is spent. The job's `declines` gives the next try, unless it is `final`."""

    def __init__(self, *args: object, final: bool = False) -> None:
        super().__init__(*args)
        self.final = final


class Pending(Exception):
    """It has been handed over, and a report will say how it ended. The job needs `wait`."""


@dataclass(frozen=True)
class Applied:
    """It happened. `result` stands in for what the call would have returned."""

    result: Any = None


@dataclass(frozen=True)
class NotApplied:
    """It has not happened, and no longer can."""


@dataclass(frozen=True)
class Unknown:
    """There is no telling yet."""


# A check may return the last two, or raise them.
Verdict = Applied | NotApplied | Unknown | Pending | Declined

# The first four end an attempt, the next two an attempt or a check, the next three a check, and the last an undo.
Kind = Literal[
    "success",
    "transient",
    "permanent",
    "ambiguous",
    "pending",
    "declined",
    "applied",
    "not_applied",
    "unknown",
    "undone",
]
