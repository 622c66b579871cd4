"""The handlers and listeners that the tests install. Most handlers call the shop whose URLs are in its payload."""

import asyncio
import os
import sys
import time
from pathlib import Path

import httpx

from duely import Applied, Declined, NotApplied, Pending, Permanent, Transient, handler, listener
from examples import standing_order  # noqa: F401


def post(run, url="url", **more):
    with httpx.Client(verify=False, timeout=None) as client:
        reply = client.post(run.payload[url], json={"run_id": run.id, "pid": os.getpid(), **more})
    if reply.status_code in (402, 429):
        raise {402: Permanent, 429: Transient}[reply.status_code](f"the shop said {reply.status_code}")
    return reply.raise_for_status().json()


def ask(run):
    answer = post(run, "check_url")
    return Applied(answer["result"]) if answer["outcome"] == "applied" else NotApplied()


@handler("plain")
def plain(run):
    return post(run)


@handler("checked", reconcile=ask)
async def checked(run):
    return await asyncio.to_thread(post, run)


@handler("once-checked")
def once_checked(run):
    return run.step("charge", lambda: post(run), once=True, reconcile=lambda: ask(run))


@handler("charge-and-ship")
def charge_and_ship(run):
    return [run.step(name, lambda name=name: post(run, step=name), once=True) for name in ("charge", "ship")]


def pay(run, step):
    with httpx.Client(timeout=None) as client:
        reply = client.post(run.payload["url"], json={"run_id": run.id, "step": step, "key": run.idempotency_key})
    if reply.status_code in (202, 400, 402):
        raise {202: Pending, 400: Permanent, 402: Declined}[reply.status_code]
    return reply.raise_for_status().json()


@handler("order")
def order(run):
    for name in ("reserve", "label"):
        run.step(name, lambda name=name: pay(run, name), undo=lambda _, name=name: pay(run, f"undo {name}"))
    price = run.step("price", lambda: run.payload.get("price"), once=False)
    return [price, *(run.step(name, lambda name=name: pay(run, name), once=True) for name in ("charge", "ship"))]


@handler("come-back")
def come_back(run):
    raise Transient("not yet", retry_after=run.payload)


@handler("step-then-wait")
async def step_then_wait(run):
    await run.step("first", lambda: 1)
    raise Transient("not yet", retry_after=0.05)


@handler("misbehave")
async def misbehave(run):
    async def fail():
        raise ValueError("bad\0text\ud800")

    match run.payload:
        case "exit":
            sys.exit(1)
        case "cancel":
            raise asyncio.CancelledError
        case "group":
            async with asyncio.TaskGroup() as group:
                group.create_task(fail())
        case "raise":
            await fail()
        case "sleep":
            await asyncio.sleep(60)
        case "object":
            return object()
        case "huge":
            return "x" * 300_000
    return None


@handler("cycle")
def cycle(run):
    return {"timezone": run.timezone, "local_date": run.local_date, "previous_nominal_at": run.previous_nominal_at}


@handler("stuck")
def stuck(run):
    time.sleep(60)


@listener("to-file")
def to_file(event):
    """Appends the event's type to the file that its `external_id` names, and raises while that cannot be opened."""
    with Path(event["data"]["external_id"]).open("a") as file:
        print(event["type"], file=file)


@listener("refuse")
async def refuse(event):
    raise Permanent(f"no use for {event['type']}")
