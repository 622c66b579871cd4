"""The pace at which a wait looks again."""

import math
import time
from collections.abc import Callable, Iterator


def polls(timeout: float | None, sleep: Callable[[float], None] = time.sleep) -> Iterator[None]:
    """Yields at once, then less and less often, and a last time when `timeout` seconds have passed."""
    deadline, pause = time.monotonic() + (math.inf if timeout is None else timeout), 0.05
    yield
    while (left := deadline - time.monotonic()) > 0:
        sleep(min(pause, left))
        pause = min(pause * 1.5, 1)
        yield
