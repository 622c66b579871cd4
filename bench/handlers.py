"""Installed in the Duely that is measured."""

import time

from duely import Declined, Pending, Run, handler


@handler("clock", idempotent=True)
async def clock(run: Run) -> float:
    """When the handler started, which is later than the run's `started_at` by the claim's commit."""
    return time.time()


@handler("debit")
async def debit(run: Run) -> None:
    """Leaves its run waiting: for a report, or for its next try."""

    async def charge() -> None:
        raise Declined("no funds") if run.payload == "declined" else Pending()

    await run.step("charge", charge, once=True)
