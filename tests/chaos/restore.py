"""The last fault: a standby that is behind is promoted under load, and the operator resumes.

It follows the judgement of the other faults, so that what a restore may rightly lose excuses none of them.
"""

import asyncio
import time
from uuid import uuid4

from tests.chaos.history import Restore
from tests.support.waiting import eventually

RECOVERY = "/v1/admin/recovery"
# Of load: before the standby falls behind, while it is behind, and from the failure on.
BEFORE_SECONDS, BEHIND_SECONDS, AFTER_SECONDS = 3, 4, 4
LONG_SCHEDULES, LONG_RUNS = 4, 25


async def restore(load, faults, admin_token):
    history, postgres = load.history, faults.postgres
    found = history.restore = Restore(load.timeout, time.time())

    async def fall_behind():
        await asyncio.sleep(BEFORE_SECONDS)
        found.behind_at = time.time()
        await asyncio.to_thread(postgres.pair.fall_behind)

    # Every request is answered before the failure: one that is repeated across a restore may be a new order.
    lasting = [load.schedule(LONG_RUNS) for _ in range(LONG_SCHEDULES)]
    await asyncio.gather(load.run(BEFORE_SECONDS + BEHIND_SECONDS), fall_behind(), *lasting)
    last = {f"record-last-{uuid4()}" for _ in range(100)}
    await asyncio.gather(load.file(sorted(last)[:50], "checked"), load.file(sorted(last)[50:], "unchecked"))
    await eventually(lambda: last.intersection(history.charges))
    at_risk = {path: orders for path, (at, orders) in history.made.items() if at > found.behind_at}

    await postgres.crash()
    found.failed_at = time.time()
    await postgres.promote()
    await asyncio.gather(load.run(AFTER_SECONDS), _resume(load, faults, admin_token))
    for path, orders in at_risk.items():
        if await load.ask("GET", path, or_refusal=[404]) is None:
            found.lost[path] = orders
            history.files.pop(path.rpartition("/")[2], None)
            history.chances.update(orders)
    history.note_fault("restore", True)


async def _resume(load, faults, admin_token):
    """One process is killed while Duely catches up, and a runner while it clears the doubts."""
    found = load.history.restore

    async def is_held(and_caught_up=False):
        shown = await load.ask("GET", RECOVERY, key=admin_token)
        return shown["state"] == "held" and not (and_caught_up and shown["waiting_for"])

    await eventually(is_held)
    await faults.inflict("kill", load.rng.choice(["runner", "scheduler", "batch"]))
    await eventually(lambda: is_held(and_caught_up=True), 300)
    found.resumed_at = time.time()
    resumed = await eventually(lambda: load.ask("POST", f"{RECOVERY}/resume", {}, admin_token, or_refusal=[409]))
    found.to_do = resumed["to_do"]
    await faults.inflict("kill", "runner")
