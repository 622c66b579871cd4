"""A service works on only so many of one partner's requests, and leaves the others unread."""

import asyncio
from collections import Counter

import httpx
import pytest
from fastapi import FastAPI, Request, Response

from duely_platform.http import lanes
from duely_platform.http.headers import PARTNER_HEADER
from duely_platform.http.problems import answer_with_problems
from duely_platform.http.routing import new_router
from tests.support.waiting import eventually

LARGE = b" " * 3_000_000


class Held:
    """An app whose requests are held, once their body has been read, until `go` is set."""

    def __init__(self):
        self.app, router = FastAPI(), new_router("")
        answer_with_problems(self.app)
        self.go, self.begun = asyncio.Event(), Counter()

        @router.put("/")
        async def hold(request: Request) -> Response:
            body = await request.body()
            self.begun[request.headers[PARTNER_HEADER], len(body)] += 1
            await self.go.wait()
            return Response(body)

        self.app.include_router(router)
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://127.0.0.1")

    def send(self, partner, body=b""):
        return asyncio.create_task(self.client.put("/", content=body, headers={PARTNER_HEADER: partner}))


@pytest.fixture
async def held():
    return Held()


async def test_a_partner_has_so_many_of_each_size_at_once_and_holds_up_nobody_else(held):
    bodies = [LARGE] * 3 + [LARGE[:100_000]] * 3 + [b""] * 12
    sent = [held.send("busy", body) for body in bodies] + [held.send("other", LARGE), held.send("other")]
    await eventually(lambda: held.begun["other", 0] and held.begun["other", len(LARGE)])
    assert [held.begun["busy", size] for size in (len(LARGE), 100_000, 0)] == [1, 2, 8]
    held.go.set()
    assert [reply.content for reply in await asyncio.gather(*sent)] == [*bodies, LARGE, b""]


@pytest.mark.parametrize(("name", "value"), [("WAIT_SECONDS", 0.01), ("LARGE", lanes.Lane("large ones", 1, 0))])
async def test_a_request_that_would_wait_too_long_is_told_to_come_back(held, monkeypatch, name, value):
    monkeypatch.setattr(lanes, name, value)
    first = held.send("busy", LARGE)
    refusal = await held.send("busy", LARGE)
    assert (refusal.status_code, refusal.headers["retry-after"], held.begun.total()) == (429, "1", 1)
    held.go.set()
    assert [(await one).status_code for one in (first, held.send("busy", LARGE))] == [200, 200]


async def test_a_client_that_falls_silent_loses_its_turn(held, monkeypatch):
    async def stalling():
        yield b" "
        await asyncio.Event().wait()

    monkeypatch.setattr(lanes, "SILENCE_SECONDS", 0.01)
    held.go.set()
    replies = await asyncio.gather(held.send("busy", stalling()), held.send("busy", LARGE))
    assert [reply.status_code for reply in replies] == [408, 200]


def test_a_small_body_without_a_length_does_not_wait_behind_a_large_one(api):
    api.create("/v1/jobs", name="noop", handler="noop")
    seen = []

    def large():
        # More than the sockets on the way can hold, so it has its turn by now.
        yield b" " * 15_000_000
        seen.append(api.post("/v1/runs", content=iter([b'{"job":', b'"noop"}'])).status_code)
        yield b'{"job": "noop"}'

    assert (api.post("/v1/runs", content=large()).status_code, seen) == (201, [201])


@pytest.mark.parametrize(("message", "served"), [("http.disconnect", 0), ("http.request", 1)])
async def test_a_request_is_dropped_if_its_client_has_left_by_its_turn(message, served):
    """Even one that never reads its body, such as a DELETE."""
    seen = []

    async def app(scope, receive, send):
        seen.append(scope)

    async def receive():
        return {"type": message}

    request = Request({"type": "http", "app": app, "headers": [(PARTNER_HEADER.encode(), b"one")]}, receive)
    await lanes.in_turn(lanes.ORDINARY, app, request, None)
    assert len(seen) == served
