"""A second partner, whose orders wait for the provider's reports and are tried again after its declines."""

import asyncio
import math
import time
from itertools import count, cycle

from tests.chaos.history import ENDED, History
from tests.chaos.ledger import RETRY_AFTER, TRIES
from tests.chaos.load import Load
from tests.chaos.provider import HEARTBEAT_SECONDS, STORIES, WAIT_SECONDS

ORDERS_A_SECOND = 6
# No order is sent in the last seconds of the load, so that its tries fall within it.
STORY_SECONDS = 9
RECORD_STORIES = ["paid", "second try", "no funds", "stolen card", "returned", "silent"]


class Biller:
    def __init__(self, load, shop, rng, with_steps=True):
        self.load = Load(load.session, load.gateways, None, History(trail=load.history.trail), rng)
        self.load.shop, self.load.timeout = shop.url, load.timeout
        self.ask, self.timeout, self.rng = self.load.ask, load.timeout, rng
        self.provider, self.ledger, self.url = shop.provider, shop.provider.ledger, f"{shop.url}/provider"
        self.provider.partner = self
        self.jobs = ["card", "debit", "export", *(["order"] if with_steps else [])]
        self.numbers, self.schedules = count(), {}

    async def set_up(self, admin_token):
        partner = await self.ask("POST", "/v1/admin/partners", {"name": "biller", "handlers": ["*"]}, admin_token)
        self.load.key = partner["api_key"]
        declines, unchecked = {"retry_after": [RETRY_AFTER] * (TRIES - 1)}, {"url": f"{self.url}/pay"}
        usual = {"wait": {"timeout": WAIT_SECONDS}, "declines": declines, "breaker": False}
        jobs = {
            "card": {"http": unchecked | {"reconcile_url": f"{self.url}/check"}},
            "debit": {"http": unchecked},
            # Only a missed heartbeat can end this wait in time.
            "export": {"http": unchecked, "wait": {"timeout": "PT1H", "heartbeat": HEARTBEAT_SECONDS}},
            "order": {"handler": "order-with-undo"},
        }
        await asyncio.gather(
            self.ask("POST", "/v1/subscriptions", {"events": ["run.*"], "webhook": {"url": f"{self.url}/events"}}),
            *(self.load.job(name, **usual | jobs[name]) for name in self.jobs),
        )

    async def run(self, seconds):
        # A handler goes on after its charge, so a reversal that overtakes it rightly ends in review.
        kinds = [(story, job) for job in self.jobs for story in STORIES if (story, job) != ("returned", "order")]
        kinds = cycle(self.rng.sample(kinds, len(kinds)))
        async with asyncio.TaskGroup() as requests:
            for second in range(seconds - STORY_SECONDS):
                if second % 3 == 0:
                    requests.create_task(self._file(["card", "debit"][second % 2]))
                for _ in range(ORDERS_A_SECOND):
                    requests.create_task(self._order(*next(kinds)))
                await asyncio.sleep(1)

    async def stop(self, payment, story, after_decline):
        while after_decline and not payment.is_acknowledged:
            await asyncio.sleep(0.05)
        if story == "cancelled":
            self.ledger.cancels[payment.order] = math.inf
            if await self.ask("POST", f"/v1/runs/{payment.run_id}/cancel", {}, or_refusal=[409]):
                self.ledger.cancels[payment.order] = time.time()
        else:
            self.ledger.deletions[payment.order] = math.inf
            await self.ask("DELETE", f"/v1/schedules/{(await self.schedules[payment.order])['id']}", or_refusal=[404])
            self.ledger.deletions[payment.order] = time.time()

    async def collect(self):
        """What Duely shows counts only if the provider was at rest for the whole of the reading."""
        ledger, runs, responses, cursor = self.ledger, {}, {}, ""
        ledger.runs, payments = {}, len(ledger.payments)
        if self.provider.tasks:
            return
        called = {payment.run_id: payment.order for payment in ledger.payments}
        while cursor is not None:
            page = await self.ask("GET", f"/v1/runs?limit=1000{cursor}")
            for run in page["items"]:
                order = called.get(run["id"]) or (await self.ask("GET", f"/v1/runs/{run['id']}"))["payload"]["order"]
                runs[order] = run
            cursor = page["next_cursor"] and f"&cursor={page['next_cursor']}"
        for batch in set(ledger.records.values()):
            if (await self.ask("GET", f"/v1/batches/{batch}"))["state"] in ENDED:
                summary = await self.ask("GET", f"/v1/batches/{batch}/summary", or_refusal=[409]) or {"records": []}
                responses |= {line["request"]["order"]: line["response"] for line in summary["records"]}
        if len(ledger.payments) == payments:
            ledger.runs, ledger.responses = runs, responses

    async def _order(self, story, job):
        payload = self._payload(story)
        if job == "order":
            self.ledger.with_steps.add(payload["order"])
        if story == "deleted" or (story != "cancelled" and self.rng.random() < 0.3):
            once = {"job": job, "payload": payload, "recurrence": {"every": "PT1S"}, "max_runs": 1, "on_missed": "all"}
            # The call may come before the reply that names its schedule.
            made = self.schedules[payload["order"]] = asyncio.create_task(self.ask("POST", "/v1/schedules", once))
            await made
        else:
            await self.ask("POST", "/v1/runs", {"job": job, "payload": payload})

    async def _file(self, job):
        records = [self._payload(story) for story in RECORD_STORIES]
        batch = await self.ask("POST", f"/v1/batches?job={job}", records)
        self.ledger.records |= {record["order"]: batch["id"] for record in records}

    def _payload(self, story):
        order = f"payment-{next(self.numbers)}"
        self.ledger.orders[order] = story
        return {"order": order, "story": story}
