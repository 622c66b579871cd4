"""What a handler or a check can say about an effect."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal


class Transient(Exception):
    """It had no effect, and may work later."""

    def __init__(self, *args: object, retry_after: timedelta | float | None = None) -> None:
        super().__init__(*args)
        self.retry_after = timedelta(seconds=retry_after) if isinstance(retry_after, int | float) else retry_after


class Permanent(Exception):
    """It had no effect, and trying again would not help."""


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


Verdict = Applied | NotApplied | Unknown

# The first four end an attempt, the last three a check.
Kind = Literal["success", "transient", "permanent", "ambiguous", "applied", "not_applied", "unknown"]
