"""How many of one partner's requests a service works on at once. The others wait, unread."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Send

from duely_platform.http.headers import PARTNER_HEADER
from duely_platform.http.problems import Problem
from duely_platform.work.turns import Turns

# Shorter than the gateway waits for a service.
WAIT_SECONDS = 20
# A client that has gone without closing its connection must not keep its partner's turn.
SILENCE_SECONDS = 300
SMALL_BODY = 64 * 1024
_MEDIUM_BODY = 2 * 1024 * 1024
_BLOCK = 256 * 1024

# The partner whose request or file this task works on.
working_for: ContextVar[str] = ContextVar("working_for", default="")

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


@dataclass(frozen=True)
class Lane:
    what: str
    at_once: int
    most_waiting: int = 100


ORDINARY = Lane("requests", 8, 1000)
MEDIUM = Lane("bulk requests", 2)
LARGE = Lane("very large requests", 1)
UPLOADS = Lane("uploads", 8)
DOWNLOADS = Lane("downloads", 4)


class _Line:
    def __init__(self, lane: Lane) -> None:
        # A large request keeps its place: until it has been read, nothing shows whether its client still waits.
        self.turns = Turns(lane.at_once) if lane is ORDINARY else asyncio.Semaphore(lane.at_once)
        self.length = 0


_lines: WeakValueDictionary[tuple[object, str, Lane], _Line] = WeakValueDictionary()


def by_size(request: Request, least: Lane = ORDINARY) -> Lane:
    """The gateway gives the length of every small body."""
    size = int(request.headers.get("content-length", 0))
    if size > _MEDIUM_BODY or "transfer-encoding" in request.headers:
        return LARGE
    return MEDIUM if size > SMALL_BODY else least


def in_lane(choose: Callable[[Request], Lane]) -> Callable[[Endpoint], Endpoint]:
    """For an endpoint whose cost does not follow the size of its body."""

    def mark(endpoint: Endpoint) -> Endpoint:
        vars(endpoint)["choose_lane"] = choose
        return endpoint

    return mark


def lane_of(endpoint: Callable[..., Any], request: Request) -> Lane:
    lane: Lane = getattr(endpoint, "choose_lane", by_size)(request)
    return lane


async def in_turn(lane: Lane, app: ASGIApp, request: Request, send: Send) -> None:
    """The turn lasts until the reply has left, so a slow reader makes only its own partner wait."""
    if (partner := request.headers.get(PARTNER_HEADER)) is None:
        return await app(request.scope, request.receive, send)
    working_for.set(partner)
    line = _lines.setdefault((request.app, partner, lane), _Line(lane))
    if line.length >= lane.at_once + lane.most_waiting:
        raise _too_many(lane)
    line.length += 1
    try:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await line.turns.acquire()
        except TimeoutError:
            raise _too_many(lane) from None
        try:
            receive = impatient(request.receive)
            if lane is ORDINARY:
                # Its client may have repeated it and gone on, and this copy would then undo a later change.
                if (first := await receive())["type"] == "http.disconnect":
                    return None
                receive = _starting_with(first, receive)
            await app(request.scope, receive, _in_blocks(send))
        finally:
            line.turns.release()
    finally:
        line.length -= 1


def _too_many(lane: Lane) -> Problem:
    detail = f"this partner's {lane.what} are served {lane.at_once} at a time, and too many wait; nothing was changed"
    return Problem(429, detail, {"Retry-After": "1"})


def impatient(receive: Receive) -> Receive:
    has_more = True

    async def receiving() -> Message:
        nonlocal has_more
        try:
            # After the body, a call only watches for the connection's end.
            async with asyncio.timeout(SILENCE_SECONDS if has_more else None):
                message = await receive()
        except TimeoutError:
            raise Problem(408, f"body: no more of it came for {SILENCE_SECONDS} s; nothing was changed") from None
        has_more = message.get("more_body", False)
        return message

    return receiving


def _starting_with(first: Message, receive: Receive) -> Receive:
    unread = [first]

    async def receiving() -> Message:
        return unread.pop() if unread else await receive()

    return receiving


def _in_blocks(send: Send) -> Send:
    """The server waits for the reader only between blocks, and would buffer a whole reply that came as one."""

    async def sending(message: Message) -> None:
        body = message.get("body", b"")
        for start in range(0, max(len(body), 1), _BLOCK):
            more = message.get("more_body", False) or start + _BLOCK < len(body)
            async with asyncio.timeout(SILENCE_SECONDS):
                await send({**message, "body": body[start : start + _BLOCK], "more_body": more} if body else message)

    return sending
