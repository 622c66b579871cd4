"""Which roles may call a route. It says so with `needs`, which the check and the OpenAPI document both follow."""

from collections.abc import Callable
from typing import Any, TypeVar

from duely_platform.http.caller import Caller, Role
from duely_platform.http.problems import Problem

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])

# Each role, with those that may do all that it may.
_INCLUDED_IN: dict[Role, tuple[Role, ...]] = {
    "read": ("read", "approve", "operate", "admin"),
    "report": ("report", "operate", "admin"),
    "approve": ("approve", "admin"),
    "operate": ("operate", "admin"),
    "admin": ("admin",),
    "operator": ("operator",),
}


def needs(*roles: Role) -> Callable[[Endpoint], Endpoint]:
    """Opens a route under /v1 to any of these roles, and to those that include one. Without it, it is open to none."""

    def mark(endpoint: Endpoint) -> Endpoint:
        allowed = {one for role in roles for one in _INCLUDED_IN[role]}
        vars(endpoint)["roles"] = tuple(role for role in _INCLUDED_IN if role in allowed)
        return endpoint

    return mark


def roles_of(endpoint: Callable[..., Any]) -> tuple[Role, ...]:
    return getattr(endpoint, "roles", ())


def check_role(caller: Caller | None, allowed: tuple[Role, ...]) -> None:
    if caller and caller.role in allowed:
        return
    if not allowed:
        raise Problem(403, "this route has not said which roles may call it, so none may")
    if "operator" in allowed:
        raise Problem(403, "this route takes the admin token")
    if caller is None or caller.role == "operator":
        raise Problem(403, "this route takes a partner's key")
    raise Problem(403, f"this key's role is {caller.role}, and this route needs the role {in_words(allowed)}")


def in_words(roles: tuple[Role, ...]) -> str:
    return " or ".join(filter(None, [", ".join(roles[:-1]), roles[-1]]))
