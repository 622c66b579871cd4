"""A shop that deduplicates nothing and often hangs or fails, and a webhook receiver. Both write to the history."""

import asyncio
import logging
import random
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from datetime import datetime

from aiohttp import web

from tests.chaos.endpoints import Endpoints
from tests.chaos.history import SHORT_OF_FUNDS, Call, cycle_of
from tests.chaos.provider import Provider
from tests.support.ports import free_port
from tests.support.self_signed import serve_as_loopback
from tests.support.waiting import eventually

# (whether it charges, how it answers): weight
BEHAVIOURS = {
    (True, 200): 88,
    **{(charges, answer): 1 for charges in (True, False) for answer in ("hang", "reset", 500)},
    (False, 429): 4,
    (False, 402): 1,
    (False, "declines"): 1,
}
# An answer with fewer seconds to spare may rightly reach a busy runner too late.
SPARE_SECONDS = 5


class Shop:
    def __init__(self, history, seed):
        self.history, self.seed = history, seed
        self.charged = set()
        self.at_work = defaultdict(asyncio.Lock)
        self.carts = {}
        # The runs of each order, as they first came.
        self.runs = defaultdict(list)
        self.url = self.secure_url = self.certificate = None
        self.endpoints = Endpoints(self)
        self.provider = Provider(history.ledger, seed)
        self.end_long_call = asyncio.Event()

    @property
    def settings(self):
        """What Duely's processes need in order to call it."""
        return {"SHOP_URL": self.url, "SSL_CERT_FILE": str(self.certificate)}

    async def checkout(self, request):
        call = await request.json()
        order = self.carts[call["run_id"]] if "cart_id" in call else _order_of(call)
        calls, price = self.history.calls, (call.get("payload") or {}).get("price")
        deadline = datetime.fromisoformat(call["deadline"]).timestamp()
        calls.append(Call(order, call["run_id"], call.get("attempt", -len(calls)), time.time(), price, deadline))
        rng = random.Random(f"{self.seed} {order} {call['deadline']}")
        ((charges, answer),) = rng.choices(list(BEHAVIOURS), list(BEHAVIOURS.values()))
        if call["run_id"] not in self.runs[order]:
            self.runs[order].append(call["run_id"])
            self.history.answered.discard(order)
        if order.startswith(SHORT_OF_FUNDS) and call["run_id"] == self.runs[order][0]:
            charges, answer = False, "declines"
        # Only a record's run is failed by `"success": false`.
        if answer == "declines" and not call.get("batch_id"):
            answer = 402
        if order == "hangs":
            # Until its runner has been frozen and has lost the lease.
            await eventually(lambda: self.history.is_in_review(call["run_id"]), timeout=300)
            answer = "reset"
        if order == "long":
            await self.end_long_call.wait()
            charges, answer = True, 200
        if call.get("job") not in self.history.without_breaker:
            turned_away = self.history.turned_away
            turned_away[call["run_id"]] = turned_away.get(call["run_id"], 0) + (answer == 429)
        # As doc/jobs.md asks of a partner: a check waits for this, and a late call has no effect.
        async with self.at_work[call["run_id"]]:
            await asyncio.sleep(rng.random() * 0.4)
            spare = deadline - time.time()
            if spare < 0:
                return web.Response(status=408)
            if charges:
                self.charge(order, call["run_id"])
        # A refusal of a later attempt may follow a doubt, and then it settles nothing.
        is_final = answer == 200 or (answer in (402, "declines") and call.get("attempt", 1) == 1)
        if is_final and spare > SPARE_SECONDS:
            self.history.answered.add(order)
        if answer == "declines":
            return web.json_response({"success": False, "message": "Short of funds."})
        if answer == "hang":
            await asyncio.sleep(10)
        if answer in ("hang", "reset") and request.transport:
            request.transport.abort()
        return web.json_response({}, status=answer if isinstance(answer, int) else 500)

    def charge(self, order, run_id):
        self.history.charges.append(order)
        self.charged.add(run_id)

    async def check(self, request):
        run_id = (await request.json())["run_id"]
        self.history.checks.append((run_id, time.time()))
        async with self.at_work[run_id]:
            truth = "applied" if run_id in self.charged else "not_applied"
        mood = random.random()
        return web.json_response(
            {"outcome": "unknown" if mood < 0.1 else truth, "result": {}}, status=500 if mood > 0.9 else 200
        )

    async def cart(self, request):
        call = await request.json()
        self.carts[call["run_id"]] = call["order"]["order"]
        return web.json_response({"id": 1})

    async def answer_as_told(self, request):
        return web.json_response({}, status=(await request.json())["payload"]["status"])

    async def event(self, request):
        self.history.events.append(await request.json())
        return web.Response()


def _order_of(call):
    if call["schedule_id"]:
        return cycle_of(call)
    return call["payload"]["order"]


@asynccontextmanager
async def open_shop(folder, history, seed):
    shop, app, port = Shop(history, seed), web.Application(), free_port()
    routes = {"/checkout": shop.checkout, "/check": shop.check, "/carts": shop.cart, "/events": shop.event}
    routes |= {"/fragile": shop.endpoints.fragile, "/router": shop.endpoints.router, "/signed": shop.endpoints.signed}
    routes |= {"/as-told": shop.answer_as_told, **shop.provider.routes}
    app.add_routes(web.post(path, answer) for path, answer in routes.items())
    # Its callers are killed in mid-request, which is no news.
    logging.getLogger("aiohttp.server").disabled = True
    server = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await server.setup()
    await web.TCPSite(server, "127.0.0.1", port, backlog=2048).start()
    shop.url = f"http://127.0.0.1:{port}"
    shop.certificate, port = folder / "shop.pem", free_port()
    await web.TCPSite(server, "127.0.0.1", port, ssl_context=serve_as_loopback(shop.certificate)).start()
    shop.secure_url = f"https://127.0.0.1:{port}"
    try:
        yield shop
    finally:
        for task in shop.endpoints.behind_router | shop.provider.tasks:
            task.cancel()
        await server.cleanup()
