"""A handler with two steps that must each happen once, and a check for each."""

import os

import httpx

from duely import Applied, NotApplied, handler


@handler("reserve-and-charge")
async def reserve_and_charge(run):
    call = {"run_id": run.id, "payload": run.payload, "deadline": run.deadline.isoformat()}
    call["nominal_at"] = run.nominal_at and run.nominal_at.isoformat()

    async def post(path, step):
        return (await shop.post(path, json=call | {"step": step})).raise_for_status().json()

    async def check(step):
        return Applied({}) if (await post("/check", step))["outcome"] == "applied" else NotApplied()

    async with httpx.AsyncClient(base_url=os.environ["SHOP_URL"], verify=False, trust_env=False, timeout=None) as shop:
        await run.step("reserve", lambda: post("/take", "reserve"), once=True, reconcile=lambda: check("reserve"))
        await run.step("charge", lambda: post("/take", "charge"), once=True, reconcile=lambda: check("charge"))
