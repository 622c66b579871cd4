"""Two steps that can be undone, and then a charge at the provider."""

import os
import ssl

import httpx

from duely import Applied, Declined, NotApplied, Pending, Transient, handler

_TLS = ssl.create_default_context()


@handler("order-with-undo")
async def order(run):
    call = {"run_id": run.id, "job": run.job, "try": run.try_number, "payload": run.payload}

    async def effect(step, is_undo=False):
        (await provider.post("/effect", json=call | {"step": step, "is_undo": is_undo})).raise_for_status()

    async def charge():
        body, headers = call | {"deadline": run.deadline.isoformat()}, {"Idempotency-Key": run.idempotency_key}
        reply = await provider.post("/pay", json=body, headers=headers)
        if reply.status_code == 408:
            raise Transient("it came too late")
        if reply.status_code == 402:
            raise Declined("no funds", final=reply.json()["final"])
        if reply.raise_for_status().status_code == 202:
            raise Pending

    async def check():
        answer = (await provider.post("/check", json=call)).raise_for_status().json()
        if answer["outcome"] == "pending":
            raise Pending
        if answer["outcome"] == "declined":
            raise Declined("no funds", final=answer["final"])
        return Applied(None) if answer["outcome"] == "applied" else NotApplied()

    async with httpx.AsyncClient(base_url=f"{os.environ['SHOP_URL']}/provider", verify=_TLS, timeout=None) as provider:
        await run.step("reserve", lambda: effect("reserve"), undo=lambda _: effect("reserve", is_undo=True))
        await run.step("pack", lambda: effect("pack"), undo=lambda _: effect("pack", is_undo=True))
        await run.step("charge", charge, once=True, reconcile=check)
