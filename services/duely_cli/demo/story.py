"""The demo's steps. Each claim that the demo prints is checked against the API or the shop's own records."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import httpx
from rich.console import Console

from duely_cli.demo.shop import Shop, open_shop
from duely_cli.failure import Failure

_PATIENCE_SECONDS = 90
_AT_REST = ("done", "failed", "cancelled", "skipped", "reversed", "needs_review")
_RECORDS = [{"itemNo": "1", "price": "30"}, {"itemNo": "2", "price": "-28"}, {"itemNo": "3", "price": "19.990"}]


async def tell(url: str, admin_token: str, console: Console) -> None:
    """Runs the demo. Raises Failure if a claim is false."""
    async with httpx.AsyncClient(base_url=url, timeout=30, trust_env=False) as client, open_shop() as shop:
        story = _Story(client, shop, console)
        client.headers["Authorization"] = f"Bearer {admin_token}"
        partner = await story.call("POST", "/v1/admin/partners", {"name": f"demo-shop-{time.time_ns()}"})
        client.headers["Authorization"] = f"Bearer {partner['api_key']}"
        await story.open_for_business()
        await story.standing_order()
        await story.checkout_that_times_out()
        await story.decline()
        await story.file()


@dataclass
class _Story:
    client: httpx.AsyncClient
    shop: Shop
    console: Console

    async def open_for_business(self) -> None:
        shop = self.shop.url
        checkout = {"url": f"{shop}/checkout", "reconcile_url": f"{shop}/check"}
        renewal = {"http": checkout, "declines": {"statuses": [402], "retry_after": ["PT1S"]}}
        for path, body in [
            ("/v1/jobs", {"name": "renewal", **renewal}),
            ("/v1/jobs", {"name": "checkout", "http": checkout}),
            ("/v1/jobs", {"name": "set-price", "http": {"url": f"{shop}/price"}, "idempotent": True}),
            ("/v1/subscriptions", {"events": ["run.*"], "webhook": {"url": f"{shop}/events"}}),
        ]:
            self.shop.secrets.append((await self.call("POST", path, body))["signing_secret"])

    async def standing_order(self) -> None:
        self.heading("1. A standing order fires, and the shop is told of each state")
        order = {"job": "checkout", "payload": {"amount": "24.50"}, "recurrence": {"every": "PT2S"}}
        schedule = await self.call("POST", "/v1/schedules", {**order, "timezone": "Europe/London"})
        self.say(f"24.50 every 2 seconds, first due at {schedule['next_at']}")

        async def first_run() -> Any:
            runs = (await self.call("GET", f"/v1/runs?schedule_id={schedule['id']}"))["items"]
            return runs[-1] if runs and runs[-1]["state"] in _AT_REST else None

        run = await _until("the standing order ran", first_run)
        await self.call("DELETE", f"/v1/schedules/{schedule['id']}")
        await self.notifications(run["id"], "scheduled started done")
        self.expect("charged once", len(self.shop.charges(run["id"])) == 1, run)
        _require(run["due_at"] == schedule["next_at"], f"the first run was due at {run['due_at']}")

    async def checkout_that_times_out(self) -> None:
        self.heading("2. A checkout times out after charging. Duely asks before it would try again")
        await self.call("PATCH", "/v1/jobs/checkout", {"timeout": "PT2S"})
        run = await self.call("POST", "/v1/runs", {"job": "checkout", "payload": {"amount": "99.00", "slow": True}})
        self.say("The shop takes 99.00, and never replies")
        run = await self.at_rest(f"/v1/runs/{run['id']}")
        # On a busy machine an attempt can time out before the shop has received the call. The runner then retries.
        await self.notifications(run["id"], "scheduled (started (reconciling )?retrying )*started reconciling done")
        for attempt in run["attempts"]:
            self.say(f"attempt {attempt['attempt']}: {attempt['outcome']} ({attempt['error']})")
        for check in run["checks"]:
            self.say(f"check: {check['outcome']}")
        charges = self.shop.charges(run["id"])
        once = len(charges) == 1 and run["result"] == {"receipt": charges[0]["receipt"]}
        self.expect(f"reconciled, and charged once: {json.dumps(run['result'])}", once, charges)

    async def decline(self) -> None:
        self.heading("3. A card is declined. Duely tries again later, under a new idempotency key")
        payload = {"amount": "12.00", "card": "empty until payday"}
        run = await self.call("POST", "/v1/runs", {"job": "renewal", "payload": payload})
        run = await self.at_rest(f"/v1/runs/{run['id']}")
        keys = list(dict.fromkeys(self.shop.keys))
        _require(keys == [run["id"], f"{run['id']}.2"], f"the shop saw the keys {keys}")
        for attempt in run["attempts"]:
            self.say(f"try {attempt['try']}: key {keys[attempt['try'] - 1]:38}  {attempt['outcome']}")
        charges = self.shop.charges(run["id"])
        self.expect("paid on the second try, and charged once", run["try"] == 2 and len(charges) == 1, charges)

    async def file(self) -> None:
        self.heading("4. A file goes in, and its summary comes out")
        self.say(f"in   {json.dumps({'records': _RECORDS})}")
        batch = await self.call("POST", "/v1/batches?job=set-price&name=prices.json", {"records": _RECORDS})
        batch = await self.at_rest(f"/v1/batches/{batch['id']}")
        summary = (await self.call("GET", f"/v1/batches/{batch['id']}/summary"))["records"]
        for record in summary:
            self.say(f"out  {json.dumps(record)}")
        whole = [record["request"] for record in summary] == _RECORDS
        right = [record["response"]["success"] for record in summary] == [True, False, True]
        counts = f"{batch['counts']['succeeded']} succeeded, {batch['counts']['failed']} failed"
        self.expect(f"every record once, in order and as sent: {counts}", whole and right, summary)

    async def notifications(self, run_id: str, pattern: str) -> None:
        async def all_told() -> Any:
            # Events arrive at least once, and a repeat has the same id.
            events = list({event["id"]: event for event in self.shop.events if event["subject"] == run_id}.values())
            return events if any(event["type"].removeprefix("run.") in _AT_REST for event in events) else None

        events = await _until("the shop was told that the run had ended", all_told)
        for event in events:
            self.say(f"signed webhook  {event['time'][11:23]}  {event['type']}")
        told = " ".join(event["type"].removeprefix("run.") for event in events)
        _require(re.fullmatch(pattern, told) is not None, f"the shop was told: {told}")

    async def at_rest(self, path: str) -> Any:
        async def rested() -> Any:
            resource = await self.call("GET", path)
            return resource if resource["state"] in _AT_REST else None

        resource = await _until(f"{path} ended", rested)
        _require(resource["state"] == "done", f"{path} is {resource['state']}: {resource['error']}")
        return resource

    async def call(self, method: str, path: str, body: object = None) -> Any:
        reply = await self.client.request(method, path, json=body)
        _require(reply.is_success, f"{method} {path} answered {reply.status_code}: {reply.text}")
        return reply.json() if reply.content else None

    def heading(self, text: str) -> None:
        self.console.print(f"\n{text}", style="bold")

    def say(self, text: str) -> None:
        self.console.print(f"   {text}")

    def expect(self, claim: str, holds: bool, seen: object) -> None:
        _require(holds, f"expected {claim}, and saw {seen}")
        self.console.print(f"   ok: {claim}", style="green")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failure(f"the demo failed: {otherwise}")


async def _until(what: str, look: Callable[[], Awaitable[Any]]) -> Any:
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while not (found := await look()):
        _require(time.monotonic() < give_up, f"{_PATIENCE_SECONDS} s passed before {what}")
        await asyncio.sleep(0.1)
    return found
