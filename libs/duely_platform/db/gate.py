"""Lets a task's use of the database depend on a condition, which is looked at once it has its connection.

A look beforehand is not enough: the task may wait for a connection, and be given one to a server that is behind.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_open: ContextVar[Callable[[], bool] | None] = ContextVar("gate", default=None)


class GateClosed(ConnectionError):
    """It is an outage, so that no work is given up for it."""


@contextmanager
def only_while(is_open: Callable[[], bool]) -> Iterator[None]:
    token = _is_open.set(is_open)
    try:
        yield
    finally:
        _is_open.reset(token)


def check() -> None:
    if (is_open := _is_open.get()) and not is_open():
        raise GateClosed("work is held, because the data may have been restored")
