"""Waiting on a condition. An exception in the condition ends the wait at once."""

import asyncio
import inspect
import textwrap
import time

INTERVAL = 0.05
# Only a failing test waits this long, so it allows for a slow and crowded machine.
PATIENCE = 90


def wait_for(condition, timeout=PATIENCE, every=INTERVAL):
    """Call `condition` until it returns something truthy, and return that."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise _gave_up(condition, timeout, value)
        time.sleep(every)
    if inspect.isawaitable(value):
        raise TypeError("An awaitable is always truthy: use `await eventually(...)`")
    return value


async def eventually(condition, timeout=PATIENCE):
    """`wait_for` in async tests. `condition` may return a value or an awaitable."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > deadline:
            raise _gave_up(condition, timeout, value)
        await asyncio.sleep(INTERVAL)


def _gave_up(condition, timeout, value):
    try:
        source = textwrap.dedent(inspect.getsource(condition))
    except (OSError, TypeError):
        source = repr(condition)
    return AssertionError(f"After {timeout} s this condition still gave {value!r}:\n{source}")
