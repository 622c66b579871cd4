"""A partner that keeps sending schedules, one-offs and files, and repeats each request until it is acknowledged."""

import asyncio
import json
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from itertools import count, takewhile
from uuid import uuid4

import aiohttp

from tests.chaos.history import ENDED, MAX_ATTEMPTS, MISSED_AFTER, Order, occurrence

PATIENCE = 180
ONE_OFFS_A_SECOND = 10
RECORDS_A_SECOND = 70
SCHEDULES = 20
MOST_UNANSWERED = 10
MOST_UNCALLED = 300
EVERY_SECOND = [{"every": "PT1S"}, {"cron": "* * * * * *"}, {"rrule": "FREQ=SECONDLY"}]


class Load:
    def __init__(self, session, gateways, key, history, rng):
        self.session, self.gateways, self.key, self.history, self.rng = session, gateways, key, history, rng
        self.names = count()

    async def ask(self, method, path, body=None, key=None, etag=None, or_refusal=(), request_id=None):
        """The reply's JSON, or None if its status is in `or_refusal`."""
        headers = {"Authorization": f"Bearer {key or self.key}", "Idempotency-Key": str(uuid4())}
        trail, request_id = self.history.trail, request_id or str(uuid4())
        headers |= {"X-Request-Id": request_id} | ({"If-Match": etag} if etag else {})
        give_up = time.monotonic() + PATIENCE
        while time.monotonic() < give_up:
            if method != "GET":
                trail.note_sending(request_id, method, path, key or self.key)
            with suppress(aiohttp.ClientError, TimeoutError):
                url, timeout = self.rng.choice(self.gateways) + path, aiohttp.ClientTimeout(total=6)
                async with self.session.request(method, url, json=body, headers=headers, timeout=timeout) as reply:
                    text = await reply.text()
                    if reply.ok:
                        answer = json.loads(text or "{}")
                        if method != "GET":
                            trail.note_reply(request_id, answer)
                        return answer
                    if reply.status in or_refusal:
                        return None
                    assert reply.status in (429, 503), f"{method} {path} answered {reply.status}: {text}"
            if method != "GET" and path.startswith("/v1/schedules/"):
                self.history.changes["repeated after a fault"] += 1
            await asyncio.sleep(1)
        raise AssertionError(f"{method} {path} was not acknowledged within {PATIENCE} s")

    async def set_up(self, admin_token, shop, timeout=3, **bulk):
        """`bulk` has further fields for the two jobs that take most of the load."""
        partner = await self.ask("POST", "/v1/admin/partners", {"name": "shop", "handlers": ["*"]}, admin_token)
        self.key = partner["api_key"]
        self.shop, self.timeout = shop, timeout
        await self.job("checked", http={"url": f"{shop}/checkout", "reconcile_url": f"{shop}/check"}, **bulk)
        await self.job("unchecked", **bulk)
        await self.job("patient", timeout=600)
        await self.job("steps", handler="standing-order")
        await self.ask(
            "POST", "/v1/subscriptions", {"events": ["run.*", "batch.*"], "webhook": {"url": f"{shop}/events"}}
        )

    async def job(self, name, **fields):
        retry = {"max_attempts": MAX_ATTEMPTS, "initial_delay": 0.2, "max_delay": 1}
        usual = {"name": name, "concurrency": 100, "timeout": self.timeout, "retry": retry}
        target = {} if "handler" in fields else {"http": {"url": f"{self.shop}/checkout"}}
        if fields.get("breaker") is False:
            self.history.without_breaker.add(name)
        return await self.ask("POST", "/v1/jobs", usual | target | fields)

    async def run(self, seconds, throughout=None):
        """The same amount of work, however slow the machine is.

        With the task `throughout` it lasts until that ends, and holds back while Duely is behind: otherwise repeated
        requests would pile up, which would slow that task further.
        """
        began, names, unanswered = time.monotonic(), self.names, defaultdict(set)

        def goes_on():
            return throughout and not throughout.done()

        def send(kind, *arguments):
            if not throughout or len(unanswered[kind]) < MOST_UNANSWERED:
                request = requests.create_task(kind(*arguments))
                unanswered[kind].add(request)
                request.add_done_callback(unanswered[kind].discard)

        async with asyncio.TaskGroup() as requests:
            for _ in range(SCHEDULES):
                requests.create_task(self.schedule(seconds))
            for second in takewhile(lambda second: second < seconds or goes_on(), count()):
                if second % 5 == 4:
                    send(self.schedule, 10 if goes_on() else min(seconds - second, 10))
                if second % 2 == 0 and not (throughout and self._uncalled_records() > MOST_UNCALLED):
                    send(self.file, [f"record-{next(names)}" for _ in range(2 * RECORDS_A_SECOND)])
                for n in range(1, ONE_OFFS_A_SECOND + 1):
                    send(self.one_off, f"one-off-{next(names)}")
                    await asyncio.sleep(began + second + n / ONE_OFFS_A_SECOND - time.monotonic())

    def _uncalled_records(self):
        called = {call.order for call in self.history.calls}
        return sum(record["order"] not in called for file in self.history.files.values() for record in file)

    async def schedule(self, runs):
        self._expect(await self._new_schedule(self.rng.choice(EVERY_SECOND), max_runs=runs, on_missed="all"), runs)

    @asynccontextmanager
    async def strict_schedules(self, shop):
        """Schedules that skip what falls due in a short downtime. They run until just after the block."""
        await self.ask("POST", "/v1/subscriptions", {"events": ["schedule.*"], "webhook": {"url": f"{shop}/events"}})
        schedules = [
            await self._new_schedule(rule, on_missed=on_missed, missed_after=MISSED_AFTER)
            for rule in EVERY_SECOND
            for on_missed in ("skip", "latest")
        ]
        yield
        for made in schedules:
            # Far enough ahead that the edit comes before the last run.
            runs = int(time.time() - datetime.fromisoformat(made["next_at"]).timestamp()) + 15
            await self.ask("PATCH", f"/v1/schedules/{made['id']}", {"max_runs": runs})
            self._expect(made, runs)

    async def _new_schedule(self, rule, **fields):
        job = self.rng.choice(["checked", "unchecked"])
        return await self.ask("POST", "/v1/schedules", {"job": job, "recurrence": rule, **fields})

    def _expect(self, made, runs):
        times = [datetime.fromisoformat(made["next_at"]) + timedelta(seconds=n) for n in range(runs)]
        orders = {occurrence(made["id"], at): Order(at.timestamp()) for at in times}
        self.history.orders |= orders
        self.history.made[f"/v1/schedules/{made['id']}"] = time.time(), list(orders)

    async def one_off(self, name, job=None):
        sent_at, job = time.time(), job or self.rng.choice(["checked", "unchecked", "steps"])
        run = await self.ask("POST", "/v1/runs", {"job": job, "payload": {"order": name}})
        self.history.orders[name] = Order(sent_at, run["id"])
        self.history.made[f"/v1/runs/{run['id']}"] = time.time(), [name]

    async def file(self, names, job=None):
        job = job or self.rng.choice(["checked", "unchecked"])
        records = [{"order": name, "price": "019.990"} for name in names]
        batch = await self.ask("POST", f"/v1/batches?job={job}", records)
        self.history.files[batch["id"]] = records
        self.history.made[f"/v1/batches/{batch['id']}"] = time.time(), names
        self.history.owed.update(dict.fromkeys(names, 0))
        return batch["id"]

    async def collect_summaries(self):
        for batch in self.history.files.keys() - self.history.summaries.keys():
            if (state := (await self.ask("GET", f"/v1/batches/{batch}"))["state"]) in ENDED:
                self.history.states[batch] = state
                self.history.summaries[batch] = (await self.ask("GET", f"/v1/batches/{batch}/summary"))["records"]
