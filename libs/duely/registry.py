"""The handlers and listeners that have been installed, by name."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"


@dataclass(frozen=True)
class Handler:
    name: str
    function: Callable[..., Any]
    idempotent: bool
    reconcile: Callable[..., Any] | None


HANDLERS: dict[str, Handler] = {}
LISTENERS: dict[str, Callable[..., Any]] = {}


def handler(
    name: str, *, idempotent: bool = False, reconcile: Callable[..., Any] | None = None
) -> Callable[[Function], Function]:
    """Make a function available to jobs as `"handler": name`. An async one takes a `Run`, a plain one a `SyncRun`.

    `idempotent` says that calling it twice for one run is harmless. `reconcile` takes the same argument as the
    handler and returns a `Verdict`; it is asked after an ambiguous attempt of a handler that uses no steps.
    """
    _check_name("handler", name)

    def register(function: Function) -> Function:
        if name in HANDLERS and _origin(HANDLERS[name].function) != _origin(function):
            raise ValueError(f"the handler {name!r} is already defined by {_origin(HANDLERS[name].function)}")
        HANDLERS[name] = Handler(name, function, idempotent, reconcile)
        return function

    return register


def listener(name: str) -> Callable[[Function], Function]:
    """Make a function, async or plain, available to subscriptions as `"listener": name`.

    It takes the CloudEvent as a dict, at least once. If it raises anything but `Permanent`, it is called again later.
    """
    _check_name("listener", name)

    def register(function: Function) -> Function:
        if name in LISTENERS and _origin(LISTENERS[name]) != _origin(function):
            raise ValueError(f"the listener {name!r} is already defined by {_origin(LISTENERS[name])}")
        LISTENERS[name] = function
        return function

    return register


def _check_name(kind: str, name: object) -> None:
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(f'write @{kind}("NAME"), with up to 100 letters, digits, dots, dashes and underscores')


def _origin(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{getattr(function, '__qualname__', function)}"
