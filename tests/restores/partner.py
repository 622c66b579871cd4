"""A partner that places every kind of order with three jobs, and notes what the shop is then owed."""

import math
import time
from datetime import UTC, datetime
from itertools import count
from zoneinfo import ZoneInfo

from tests.batch.uploads import upload
from tests.restores.shop import PAID_UNANSWERED, UNPAID_UNANSWERED, epoch

JOBS = ("checked", "unchecked", "steps")
TIMEOUT = 3


def settings(shop):
    return {
        "DUELY_HANDLERS": "tests.restores.handlers",
        "DUELY_LEASE": "3",
        "SHOP_URL": shop.receiver.url(""),
    }


class Partner:
    def __init__(self, duely, shop):
        self.api, self.shop, self._numbers = duely.partner(handlers=["*"]), shop, count()
        # The job of each order that must be charged once.
        self.orders = {}
        # By id: a one-off run's request, a file's size, and the orders of a schedule that may miss them.
        self.one_offs, self.files, self.strict = {}, {}, {}
        # By id: the edit that moved a daily schedule, and the time that it had before.
        self.moved = {}
        # It is about noon there, so no edit changes the date.
        self._zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+}"
        retry = {"max_attempts": 20, "initial_delay": 0.1, "max_delay": 0.5}
        targets = {
            "checked": {"http": {"url": shop.url, "reconcile_url": shop.check_url}},
            "unchecked": {"http": {"url": shop.url}},
            "steps": {"handler": "reserve-and-charge"},
        }
        for job, target in targets.items():
            self.api.create("/v1/jobs", name=job, timeout=TIMEOUT, retry=retry, breaker=False, concurrency=50, **target)
        self.api.create("/v1/subscriptions", events=["run.*"], webhook={"url": shop.events_url})

    def switch_jobs(self, action):
        for job in JOBS:
            self.api.call("POST", f"/v1/jobs/{job}/{action}")

    def place_orders(self, with_unanswered=False, cycles=2):
        """A one-off run, a file and a schedule for each job. Returns the orders of the first two."""
        placed = []
        for job in JOBS:
            kinds = ["plain", *([PAID_UNANSWERED, UNPAID_UNANSWERED] if with_unanswered else [])]
            placed += [self.one_off(job, kind) for kind in kinds]
            records = [self._order(job, f"record, {kind}") for kind in ["plain", *kinds]]
            self.files[upload(self.api, [{"order": name} for name in records], job).split("/")[-1]] = len(records)
            placed += records
            self.orders |= dict.fromkeys(self._each_second(job, cycles, max_runs=cycles, on_missed="all")[1], job)
        return placed

    def one_off(self, job, kind="plain"):
        name = self._order(job, f"one-off, {kind}")
        request = {"json": {"job": job, "payload": {"order": name}}, "headers": {"Idempotency-Key": name.split()[0]}}
        self.one_offs[self.api.post("/v1/runs", **request).raise_for_status().json()["id"]] = request
        return name

    def place_strict_schedule(self, seconds):
        """Its cycles are skipped if they fall due while no scheduler runs."""
        end = datetime.fromtimestamp(math.floor(time.time()) + seconds + 0.5, UTC)
        id_, orders = self._each_second("checked", None, end_at=end.isoformat(), on_missed="skip", missed_after=1)
        self.strict[id_] = orders

    def place_daily(self, job, ahead):
        payload = {"order": self._order(job, "daily")}
        at = time.time() + ahead
        made = self.api.create("/v1/schedules", job=job, payload=payload, on_missed="all", **self._daily_at(at))
        if epoch(made["next_at"]) > at:  # It was made too late for today.
            self.api.call("DELETE", f"/v1/schedules/{made['id']}")
            del self.orders[payload["order"]]
            return self.place_daily(job, 2 * ahead)
        return made

    def move_to_now(self, daily):
        """Today's order then runs at once, and has another run id than it would have had."""
        self.moved[daily["id"]] = (edit := self._daily_at(time.time() - 1)), epoch(daily["next_at"])
        self.api.call("PATCH", f"/v1/schedules/{daily['id']}", edit)
        return daily["payload"]["order"]

    def _daily_at(self, at):
        wall = datetime.fromtimestamp(at, ZoneInfo(self._zone))
        return {"recurrence": {"cron": f"{wall.second} {wall.minute} {wall.hour} * * *"}, "timezone": self._zone}

    def _each_second(self, job, cycles, **fields):
        payload = {"order": f"{next(self._numbers)} {job} cycle", "each_second": True}
        made = self.api.create("/v1/schedules", job=job, payload=payload, recurrence={"cron": "* * * * * *"}, **fields)
        first = round(epoch(made["next_at"]))
        end = first + cycles if cycles else math.ceil(epoch(fields["end_at"]))
        return made["id"], [f"{payload['order']} at {at}" for at in range(first, end)]

    def _order(self, job, kind):
        self.orders[name := f"{next(self._numbers)} {job} {kind}"] = job
        return name
