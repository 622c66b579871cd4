"""The demo's partner: a shop that charges every call that it does not decline, however often it comes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from duely_cli.process import listen


@dataclass
class Shop:
    url: str
    secrets: list[str] = field(default_factory=list)
    ledger: list[dict[str, Any]] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)

    def charges(self, run_id: str) -> list[dict[str, Any]]:
        return [charge for charge in self.ledger if charge["run_id"] == run_id]

    async def checkout(self, request: web.Request) -> web.Response:
        call = await self._verified(request)
        if datetime.fromisoformat(call["deadline"]) < datetime.now(UTC):
            raise web.HTTPRequestTimeout
        if call["payload"].get("card") == "empty until payday":
            self.keys.append(request.headers["Idempotency-Key"])
            # As a provider does, it replays the decline for a key that it has declined.
            if self.keys[-1] == self.keys[0]:
                return web.json_response({"message": "Insufficient funds"}, status=402)
        charge = {"receipt": f"R-{len(self.ledger) + 1}", "run_id": call["run_id"], **call["payload"]}
        self.ledger.append(charge)
        if call["payload"].get("slow"):
            await asyncio.Future()
        return web.json_response({"receipt": charge["receipt"]})

    async def check(self, request: web.Request) -> web.Response:
        charges = self.charges((await self._verified(request))["run_id"])
        if charges:
            return web.json_response({"outcome": "applied", "result": {"receipt": charges[0]["receipt"]}})
        return web.json_response({"outcome": "not_applied"})

    async def set_price(self, request: web.Request) -> web.Response:
        record = (await self._verified(request))["payload"]
        if record["price"].startswith("-"):
            return web.json_response({"success": False, "message": "A price may not be negative."})
        return web.Response()

    async def notify(self, request: web.Request) -> web.Response:
        self.events.append(await self._verified(request))
        return web.Response()

    async def _verified(self, request: web.Request) -> Any:
        for secret in self.secrets:
            try:
                return Webhook(secret).verify(await request.read(), dict(request.headers))
            except WebhookVerificationError:
                continue
        raise web.HTTPUnauthorized


@asynccontextmanager
async def open_shop() -> AsyncIterator[Shop]:
    sock = listen("127.0.0.1", 0)
    shop = Shop(f"http://127.0.0.1:{sock.getsockname()[1]}")
    app = web.Application()
    routes = {"/checkout": shop.checkout, "/check": shop.check, "/price": shop.set_price, "/events": shop.notify}
    app.add_routes(web.post(path, answer) for path, answer in routes.items())
    server = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await server.setup()
    try:
        await web.SockSite(server, sock).start()
        yield shop
    finally:
        await server.cleanup()
