"""A payment provider that deduplicates nothing, answers 202 or 402, and reports how each payment has ended."""

import asyncio
import math
import random
import time
from collections import defaultdict
from datetime import datetime

from aiohttp import web

from tests.chaos.ledger import Effect, Payment

WAIT_SECONDS = 2
HEARTBEAT_SECONDS = 1.5
# For each story: the outcome of each try. The last also holds for any later one.
STORIES = {
    "paid": ["applied"],
    "second try": ["declined", "applied"],
    "no funds": ["declined"],
    "stolen card": ["final", "applied"],
    "returned": ["reversed"],
    "silent": ["declined", "silent"],
    "cancelled": ["declined", "applied"],
    "deleted": ["declined", "applied"],
}
MANNERS = ["in the reply", "in a lost reply", "before the reply", "after it", "after a lost reply", "twice", "late"]


class Provider:
    def __init__(self, ledger, seed):
        self.ledger, self.seed = ledger, seed
        # The partner, which sets this, stops orders and carries reports.
        self.partner = None
        self.tasks = set()
        self._payments = defaultdict(list)

    @property
    def routes(self):
        answers = {"pay": self.pay, "check": self.check, "effect": self.effect, "events": self.event}
        return {f"/provider/{name}": answer for name, answer in answers.items()}

    async def pay(self, request):
        call = await request.json()
        order, deadline = call["payload"]["order"], datetime.fromisoformat(call["deadline"]).timestamp()
        if deadline < time.time():
            return web.Response(status=408)
        claimed_at, key = deadline - self.partner.timeout, request.headers["Idempotency-Key"]
        payment = Payment(order, call["run_id"], call["try"], key, claimed_at, time.time())
        for earlier in self._payments[order][-1:]:
            self.ledger.said["for an earlier try"] += 1
            self._spawn(self._report(earlier, earlier.outcome))
        self._payments[order].append(payment)
        self.ledger.payments.append(payment)
        status = await self._take(payment, call["payload"]["story"], call["job"])
        if status is None and request.transport:
            request.transport.abort()
        return web.json_response({"final": payment.final}, status=status or 500)

    async def _take(self, payment, story, job):
        """The status of the reply, or None to lose it."""
        rng = random.Random(f"{self.seed} {payment.order} {payment.number}")
        outcome = STORIES[story][min(payment.number, len(STORIES[story])) - 1]
        manner, stop = rng.choice(MANNERS), None
        if outcome == "silent":
            self.ledger.said["never"] += 1
            payment.outcome = rng.choice(["applied", "declined"])
            return 202
        if story in ("cancelled", "deleted") and payment.number == 1:
            # Either while the run waits, or between its tries.
            stop = self._spawn(self.partner.stop(payment, story, after_decline=rng.random() < 0.5))
            manner = "after it"
        if job == "export":
            manner = "after heartbeats"
        self.ledger.said[manner] += 1
        if manner.startswith("in "):
            self._settle(payment, outcome)
            payment.told_at = time.time()
            if outcome == "reversed":
                self._spawn(self._tell(payment, outcome, "after it", rng))
            return None if "lost" in manner else 402 if payment.outcome == "declined" else 200
        telling = self._spawn(self._tell(payment, outcome, manner, rng, stop))
        if manner == "before the reply":
            await asyncio.wait([telling], timeout=1)
        return None if "lost" in manner else 202

    async def _tell(self, payment, outcome, manner, rng, stop=None):
        if stop:
            await asyncio.wait([stop], timeout=0.5)
        if manner == "after heartbeats":
            await self._send_heartbeats(payment)
        elif manner != "before the reply":
            await asyncio.sleep(WAIT_SECONDS + 0.5 if manner == "late" else rng.random() * 0.5)
        self._settle(payment, outcome)
        reports = [self._report(payment, payment.outcome) for _ in range(1 + (manner == "twice"))]
        if outcome == "reversed":
            # It may overtake the report that the payment was made.
            reports.append(self._reverse(payment, rng.choice([0, 1])))
        await asyncio.gather(*reports)

    def _settle(self, payment, outcome):
        payment.outcome = {"final": "declined", "reversed": "applied"}.get(outcome, outcome)
        payment.final = outcome == "final"

    async def _reverse(self, payment, delay):
        await asyncio.sleep(delay)
        payment.outcome = "reversed"
        await self._report(payment, "reversed")

    async def _send_heartbeats(self, payment):
        for done in range(4):
            beat = await self.partner.ask("POST", f"/v1/runs/{payment.run_id}/heartbeat", {"progress": done})
            if beat["cancelling"]:
                return
            await asyncio.sleep(HEARTBEAT_SECONDS / 3)

    async def _report(self, payment, outcome):
        """It is repeated until it is acknowledged."""
        payment.told_at = min(payment.told_at, time.time())
        report = {"outcome": outcome, "try": payment.number, "final": payment.final}
        await self.partner.ask("POST", f"/v1/runs/{payment.run_id}/report", report)
        payment.is_acknowledged = True

    async def check(self, request):
        call = await request.json()
        own = self._payments[call["payload"]["order"]]
        telling = [one for one in own if one.outcome in ("applied", "reversed") or one.number == call["try"]]
        if not telling:
            return web.json_response({"outcome": "not_applied"})
        payment = telling[0]
        if payment.outcome != "pending" and payment.told_at == math.inf:
            payment.told_at = time.time()
        return web.json_response({"outcome": payment.outcome.replace("reversed", "applied"), "final": payment.final})

    async def effect(self, request):
        call = await request.json()
        self.ledger.effects.append(Effect(call["payload"]["order"], call["step"], call["is_undo"], time.time()))
        # Long enough for a fault to fall within it.
        await asyncio.sleep(0.1)
        return web.json_response({})

    async def event(self, request):
        self.ledger.events.append(await request.json())
        return web.Response()

    def _spawn(self, work):
        def note_end(task):
            self.tasks.discard(task)
            if not task.cancelled() and task.exception():
                self.ledger.refusals.append(repr(task.exception()))

        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(note_end)
        return task
