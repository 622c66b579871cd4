"""A standing order in two steps: prepare this cycle's cart, then check it out once.

Try it: SHOP_URL=https://shop.example PYTHONPATH=examples DUELY_HANDLERS=standing_order duely up
"""

import os
import ssl
from typing import Any

import httpx

from duely import Applied, Declined, NotApplied, Run, Transient, Unknown, Verdict, handler

_TLS = ssl.create_default_context()


@handler("standing-order")
async def standing_order(run: Run) -> Any:
    # Nothing outside a step may have an effect: the handler is replayed to resume it, and to reach a step's check.
    async with httpx.AsyncClient(base_url=os.environ["SHOP_URL"], verify=_TLS, timeout=None) as shop:
        cart = await run.step("prepare", lambda: prepare(shop, run), once=False)
        return await run.step(
            "checkout", lambda: checkout(shop, run, cart), once=True, reconcile=lambda: did_checkout(shop, run)
        )


async def prepare(shop: httpx.AsyncClient, run: Run) -> Any:
    """A spare cart is harmless, so this step says `once=False`, and any error here just leads to another attempt."""
    reply = await shop.post("/carts", content=f'{{"run_id": "{run.id}", "order": {run.payload_json}}}')
    return reply.raise_for_status().json()


async def checkout(shop: httpx.AsyncClient, run: Run, cart: Any) -> Any:
    """Raises Transient or Declined only when no money can have moved. Any other error leaves the step in doubt."""
    order = {"run_id": run.id, "cart_id": cart["id"], "deadline": run.deadline.isoformat()}
    try:
        reply = await shop.post("/checkout", json=order, headers={"Idempotency-Key": run.idempotency_key})
    except httpx.ConnectError as error:
        raise Transient("the shop could not be reached") from error
    if reply.status_code == 402:
        raise Declined("the card was declined")
    return reply.raise_for_status().json()


async def did_checkout(shop: httpx.AsyncClient, run: Run) -> Verdict:
    """Is asked after the attempt's deadline. The shop refuses a checkout past that, so "no" is final."""
    answer = (await shop.post("/check", json={"run_id": run.id})).raise_for_status().json()
    if answer["outcome"] == "applied":
        return Applied(answer["result"])
    return NotApplied() if answer["outcome"] == "not_applied" else Unknown()
