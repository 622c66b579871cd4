"""Costly uses of a payload_schema go one at a time, and partners take turns."""

import asyncio
import json
import threading
from uuid import uuid4

import httpx
from fastapi import FastAPI, Request, Response

from duely_contracts import payload_schema
from duely_contracts.payload_schema import check_payload
from duely_platform.http.headers import PARTNER_HEADER
from duely_platform.http.lanes import working_for
from duely_platform.http.routing import new_router
from tests.support.waiting import eventually

SCHEMAS = {
    "busy": json.dumps({"items": {"allOf": [{"minimum": 0}] * 100}}),
    # Ordinary, and yet it waits for a turn to be compiled.
    "other": json.dumps({"title": str(uuid4()), "items": {"enum": list(range(400))}}),
}


class HeldLock:
    """Notes whose calls come to it, and lets none pass until `go` is set."""

    def __init__(self):
        self.came, self.go = [], threading.Event()

    def __enter__(self):
        self.came.append(working_for.get())
        assert self.go.wait(60)

    def __exit__(self, *_):
        pass


async def test_a_partners_costly_checks_do_not_all_go_before_anothers_schema(monkeypatch):
    app, router = FastAPI(), new_router("")

    @router.put("/")
    async def check(request: Request) -> Response:
        await check_payload(SCHEMAS[request.headers[PARTNER_HEADER]], await request.body())
        return Response()

    app.include_router(router)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1") as client:

        def send(partner, payload):
            return asyncio.create_task(client.put("/", json=payload, headers={PARTNER_HEADER: partner}))

        await send("busy", [])  # compiles its schema
        monkeypatch.setattr(payload_schema, "_costly", lock := HeldLock())
        sent = [send("busy", [1] * 20_000) for _ in range(4)]
        await eventually(lambda: lock.came)
        sent.append(send("other", [1]))
        await eventually(lambda: "other" in lock.came)
        lock.go.set()
        await asyncio.gather(*sent)
    assert lock.came == ["busy", "other", "busy", "busy", "busy"]
