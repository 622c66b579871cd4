"""Streams a request on to the service that owns it, and the reply back."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import ExitStack
from urllib.parse import quote

import aiohttp
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from duely_gateway.access.gate import caller_headers
from duely_gateway.proxy.upstream import NO_ANSWER, Upstream, had_no_effect
from duely_platform.error_text import describe
from duely_platform.http.lanes import SMALL_BODY, impatient
from duely_platform.http.problems import Problem, unavailable

log = logging.getLogger(__name__)

_BODY_HEADERS = ("content-type", "content-length", "content-encoding", "content-disposition")
_REQUEST_HEADERS = (*_BODY_HEADERS, "accept", "idempotency-key")
_REPLY_HEADERS = (*_BODY_HEADERS, "allow", "etag", "idempotent-replayed", "location", "retry-after")
_LONGEST_TARGET = 16 * 1024


class Proxy:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream

    def routes(self) -> list[Route]:
        return [Route(prefix + rest, self) for prefix in self._upstream.prefixes for rest in ("", "/{rest:path}")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        with ExitStack() as stack:
            try:
                target, body = _target(scope), await _body(request)
                sending = self._upstream.send(request.method, target, _headers(request), body)
                reply = await (_while_client_waits(sending, receive) if isinstance(body, bytes) else sending)
                stack.callback(reply.close)
                response = await _response(reply)
            except ClientDisconnect:
                return
            except NO_ANSWER as error:
                # aiohttp reports a body that passed its size limit as a fault of the connection.
                request.state.body.check()
                if await request.is_disconnected():
                    return
                raise self._no_answer(request.method, error) from None
            # An error from here on breaks the connection, so that half a file never looks whole.
            await response(scope, receive, send)

    def _no_answer(self, method: str, error: Exception) -> Problem:
        name = self._upstream.name
        log.warning("the %s service is not answering: %s", name, describe(error))
        if had_no_effect(method, error):
            detail = f"the {name} service is not answering, and nothing was changed; try again shortly"
            return unavailable(detail, nothing_changed=True)
        return unavailable(
            f"the {name} service stopped answering, and the request may have taken effect; "
            "check, or repeat it with the same Idempotency-Key"
        )


def _target(scope: Scope) -> str:
    """The path that was admitted, encoded anew so that the service cannot read it as another path."""
    path: str = scope["path"]
    if b"%2f" in scope["raw_path"].lower() or {"", ".", ".."} & set(path.split("/")[1:]):
        raise Problem(404, 'path: no route has an empty part, ".", ".." or an encoded "/"')
    query = quote(scope["query_string"], safe="%&=+")
    target = quote(path) + (f"?{query}" if query else "")
    if len(target) > _LONGEST_TARGET:
        raise Problem(414, "the path and query may be at most 16 KiB")
    return target


def _headers(request: Request) -> dict[str, str]:
    passed = {name: request.headers[name] for name in _REQUEST_HEADERS if name in request.headers}
    if tags := request.headers.getlist("if-match"):
        passed["if-match"] = ", ".join(tags)
    return passed | caller_headers(request)


def _is_small(headers: Mapping[str, str]) -> bool:
    return "transfer-encoding" not in headers and int(headers.get("content-length", 0)) <= SMALL_BODY


async def _body(request: Request) -> bytes | AsyncIterator[bytes]:
    """A small body goes on in one piece and with its length, however it came, since a service queues by length."""
    if int(request.headers.get("content-length", 0)) > SMALL_BODY:
        return request.stream()
    # No service sees this part yet, so none would end a silence in it.
    start, receive, has_more = b"", impatient(request.receive), True
    while has_more:
        if len(start) > SMALL_BODY:
            return _joined(start, request.stream())
        if (message := await receive())["type"] == "http.disconnect":
            raise ClientDisconnect
        start, has_more = start + message.get("body", b""), message.get("more_body", False)
    return start


async def _joined(start: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield start
    async for block in rest:
        yield block


async def _while_client_waits(sending: Awaitable[aiohttp.ClientResponse], receive: Receive) -> aiohttp.ClientResponse:
    """Hangs up when the client does, so that the service drops a request which it has not begun."""
    reply, leaving = asyncio.ensure_future(sending), asyncio.ensure_future(receive())
    try:
        await asyncio.wait([reply, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        reply.cancel()
    if not reply.done():
        raise ClientDisconnect
    return reply.result()


async def _response(reply: aiohttp.ClientResponse) -> Response:
    response: Response
    if _is_small(reply.headers):
        response = Response(await reply.read(), reply.status)
    else:
        response = StreamingResponse(reply.content.iter_any(), reply.status)
    passed = [(name.lower(), value) for name, value in reply.raw_headers if name.lower().decode() in _REPLY_HEADERS]
    # Replies contain partners' text, which a browser must not take for a page.
    response.raw_headers = [*passed, (b"x-content-type-options", b"nosniff")]
    return response
