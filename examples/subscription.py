"""A subscription box with dunning: reserve the box, charge for it, and deliver it.

A declined charge is tried again after three days, and then after five. A direct debit waits for the provider's report.
If no try succeeds, or the run is cancelled between tries, the box is released. Create the job with:

    {"name": "subscription", "handler": "subscription",
     "wait": {"timeout": "P7D"}, "declines": {"retry_after": ["P3D", "P5D"]}}

A payload is {"customer": "c_17", "box": "coffee", "amount": "19.90"}. Pass the provider's webhook on to
POST /v1/runs/{run_id}/report, with the charge's `try` and "step": "charge".

Try it: SHOP_URL=https://shop.example PYTHONPATH=examples DUELY_HANDLERS=subscription duely up
"""

import os
import ssl
from typing import Any

import httpx

from duely import Applied, Declined, NotApplied, Pending, Permanent, Run, Transient, Verdict, handler

_TLS = ssl.create_default_context()


@handler("subscription")
async def subscription(run: Run) -> Any:
    # Nothing outside a step may have an effect: the handler is replayed to resume it, to check a step and to undo one.
    async with httpx.AsyncClient(base_url=os.environ["SHOP_URL"], verify=_TLS, timeout=None) as client:
        shop = Shop(client, run)
        box = await run.step("reserve", shop.reserve, once=True, reconcile=shop.did_reserve, undo=shop.release)
        charge = await run.step("charge", shop.charge, once=True, reconcile=shop.did_charge)
        parcel = await run.step("deliver", lambda: shop.deliver(box), once=True, reconcile=shop.did_deliver)
        return {"charge": charge, "parcel": parcel}


class Shop:
    """The shop refuses a request past its `deadline`. A check is asked only after that, so "not found" is final."""

    def __init__(self, client: httpx.AsyncClient, run: Run) -> None:
        self._client = client
        self._run = run

    async def reserve(self) -> Any:
        reply = await self._post("/reservations", {"box": self._run.payload["box"]})
        if reply.status_code == 409:
            raise Permanent("the box is sold out")
        return reply.raise_for_status().json()

    async def release(self, box: Any) -> None:
        (await self._post("/releases", {"reservation": box["id"]})).raise_for_status()

    async def charge(self) -> Any:
        run = self._run
        order = {"customer": run.payload["customer"], "amount": str(run.payload["amount"]), "try": run.try_number}
        # The key is new in each try. Under the old one, a provider would replay its decline.
        reply = await self._post("/charges", order, {"Idempotency-Key": run.idempotency_key})
        charge = (reply if reply.status_code == 402 else reply.raise_for_status()).json()
        if charge["status"] != "paid":
            raise _why_unpaid(charge)
        return charge

    async def deliver(self, box: Any) -> Any:
        reply = await self._post("/parcels", {"reservation": box["id"], "customer": self._run.payload["customer"]})
        return reply.raise_for_status().json()

    async def did_reserve(self) -> Verdict:
        held = [box for box in await self._find("/reservations") if not box["released"]]
        return Applied(held[0]) if held else NotApplied()

    async def did_charge(self) -> Verdict:
        """Money from any try counts, but a decline counts only if it is this try's."""
        charges = await self._find("/charges")
        if paid := [charge for charge in charges if charge["status"] == "paid"]:
            return Applied(paid[0])
        latest = [charge for charge in charges if charge["try"] == self._run.try_number]
        return _why_unpaid(latest[-1]) if latest else NotApplied()

    async def did_deliver(self) -> Verdict:
        parcels = await self._find("/parcels")
        return Applied(parcels[0]) if parcels else NotApplied()

    async def _post(self, path: str, body: dict[str, Any], headers: dict[str, str] | None = None) -> httpx.Response:
        """Raises Transient only if nothing was sent. Any other error leaves the step in doubt."""
        body = {**body, "run_id": self._run.id, "deadline": self._run.deadline.isoformat()}
        try:
            return await self._client.post(path, json=body, headers=headers)
        except httpx.ConnectError as error:
            raise Transient("the shop could not be reached") from error

    async def _find(self, path: str) -> Any:
        return (await self._client.post(f"{path}/search", json={"run_id": self._run.id})).raise_for_status().json()


def _why_unpaid(charge: Any) -> Declined | Pending:
    """Only a definite "no" is a decline, since a decline leads to another charge."""
    if charge["status"] == "declined":
        return Declined(charge["reason"], final=charge["reason"] in ("card_stolen", "account_closed"))
    return Pending()
