"""`X-Request-Id`: one name for a request in its reply, in calls between services, and in the log."""

import logging
import re
from contextvars import ContextVar
from uuid import uuid4

from starlette.datastructures import Headers
from starlette.types import Message, Scope, Send

log = logging.getLogger(__name__)

_HEADER = "x-request-id"
_WELL_FORMED = re.compile(r"[A-Za-z0-9._-]{1,100}")
_current: ContextVar[str] = ContextVar("request_id")


def request_id_header() -> dict[str, str]:
    """For a call to another service. Empty outside a request."""
    return {_HEADER: id_} if (id_ := _current.get(None)) else {}


def current_request_id() -> str | None:
    return _current.get(None)


def with_request_id(service: str, scope: Scope, send: Send) -> Send:
    """Keeps the caller's id if it is well formed, and otherwise makes one."""
    given = Headers(scope=scope).get(_HEADER, "")
    id_ = given if _WELL_FORMED.fullmatch(given) else str(uuid4())
    _current.set(id_)
    path = scope["path"]

    async def stamping(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message.get("headers", ()), (_HEADER.encode(), id_.encode())]
            status = message["status"]
            level = logging.WARNING if status >= 500 and path.startswith("/v1/") else logging.DEBUG
            log.log(level, "request %s: the %s answered %s %.200r with %d", id_, service, scope["method"], path, status)
        await send(message)

    return stamping
