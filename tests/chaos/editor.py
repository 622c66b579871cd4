"""A partner that edits, skips, pauses and deletes live schedules, and notes what may then become of each cycle.

A request takes effect at some time between its first sending and its reply. For a cycle that falls due in between,
both outcomes are right.
"""

import asyncio
import math
import time
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4
from zoneinfo import ZoneInfo

from tests.chaos.history import Cycle, Recorded, cycle_of, occurrence
from tests.chaos.load import EVERY_SECOND

HOUR = 3600
# About how long the changes to one schedule take.
STORY_SECONDS = 8
LOST_REPLIES = 0.2


class Daily(NamedTuple):
    made: dict
    at: float
    offset: int  # of its zone, in hours


class Editor:
    def __init__(self, load, rng):
        self.load, self.history, self.rng = load, load.history, rng
        self.schedules = []

    async def run(self, seconds):
        async with asyncio.TaskGroup() as stories:
            for second in range(seconds - STORY_SECONDS):
                stories.create_task(self._every_second(delete=second % 2 == 0))
                stories.create_task(self._daily(3))
                stories.create_task(self._daily(HOUR if second % 3 == 0 else 4))
                await asyncio.sleep(1)

    async def new_daily(self, ahead):
        """Its zone is one where it is about noon, so that no edit changes the date."""
        while True:
            at, offset = math.ceil(time.time() + ahead), 12 - datetime.now(UTC).hour
            made = await self._create(f"daily {_zone(offset)}", **self._daily_at(at, offset))
            if _epoch(made["next_at"]) == at:
                return Daily(made, at, offset)
            # It was made too late for today, so nothing of it may ever run.
            ahead *= 2

    async def change_daily(self, daily):
        """Move today's order to and fro round the moment at which it fires. It is one order, whatever happens."""
        (made, at, offset), rng, fates = daily, self.rng, {"run"}
        today, earliest, moment = _cycle(made, at), at, min(at, time.time() + 3)
        first = rng.choice(["skip", "pause", "price", None, None])
        if first == "skip":
            fates = {"override"} if await self._skip(made, at) else {"override", "run"}
        if first == "pause":
            await self._change("pause", "POST", made, "/pause", {"until": _written(moment + 2)}, 422)
            fates.add("paused")
        if first == "price":
            await self._edit(made, payload={"price": 2}, effective_at=_written(at + 12 * HOUR))
        await asyncio.sleep(moment + rng.uniform(-2, 1) - time.time())
        for _ in range(rng.randint(1, 3)):
            step = rng.choice([-1, 0, 0, 1]) if offset == daily.offset else daily.offset - offset
            offset += step
            if step and rng.random() < 0.5:
                at -= step * HOUR
                await self._edit(made, timezone=_zone(offset))
            else:
                at = math.ceil(time.time()) + rng.choice([-60, -2, -1, 0, 1, 2])
                await self._edit(made, **self._daily_at(at, offset))
            earliest = min(earliest, at)
            await asyncio.sleep(rng.random())
        if at > time.time() + 60:
            # A move to the east brings it within this run.
            at, offset = at - HOUR, offset + 1
            if at > time.time() + 5:
                at, offset = math.floor(time.time()), daily.offset
                await self._edit(made, **self._daily_at(at, offset))
            else:
                await self._edit(made, timezone=_zone(offset))
        tomorrow = _cycle(made, daily.at + 24 * HOUR)
        self.history.cycles[today] = Cycle(min(earliest, at), fates, {1}, tomorrow)

    async def collect(self):
        async def read(made):
            path, entries, cursor = f"/v1/schedules/{made['id']}", [], ""
            # A schedule that was deleted before its first cycle is not found.
            while page := await self.load.ask("GET", f"{path}/occurrences?limit=100{cursor}", or_refusal=[404]):
                entries += page["items"]
                if not page["next_cursor"]:
                    break
                cursor = f"&cursor={page['next_cursor']}"
            self.history.recorded[made["id"]] = [
                Recorded(_cycle(made, _epoch(one["nominal_at"])), one["run_id"], one["reason"]) for one in entries
            ]
            if entries and made["external_id"].startswith("daily"):
                for one in (await self.load.ask("GET", f"{path}/upcoming?limit=1&skipped=true"))["items"]:
                    next_cycles.add(_cycle(made, _epoch(one["nominal_at"])))

        next_cycles = set()
        await asyncio.gather(*map(read, self.schedules))
        self.history.next_cycles = next_cycles

    async def _daily(self, ahead):
        await self.change_daily(await self.new_daily(ahead))

    async def _every_second(self, delete):
        made, rng = await self._create("often", recurrence=self.rng.choice(EVERY_SECOND)), self.rng
        price_from = time.time() + rng.uniform(1, 5)
        await self._edit(made, payload={"price": 2}, effective_at=_written(price_from))
        priced = time.time()
        skipped = math.ceil(time.time()) + rng.randint(0, 2)
        is_skipped = await self._skip(made, skipped)
        await self._retime(made)

        pause_from = time.time() + rng.choice([0, 1.5])
        until = surely_until = pause_from + 3
        pause = {"from": _written(pause_from), "until": _written(until)}
        is_paused = await self._change("pause", "POST", made, "/pause", pause, 422)
        surely_from = max(pause_from, time.time()) if is_paused else math.inf
        await asyncio.sleep(rng.uniform(1, 4))
        if rng.random() < 0.5:
            surely_until = min(until, time.time())
            await self._change("resume", "POST", made, "/resume")
        # An edit first settles all that is due. A deletion does not.
        end = time.time()
        await self._retime(made)
        if delete:
            await self._change("delete", "DELETE", made, "", None, 404)
        else:
            end = math.ceil(time.time()) + 1
            await self._edit(made, end_at=_written(end))

        for at in range(round(_epoch(made["next_at"])), math.floor(max(end, time.time())) + 1):
            fates = {"paused"} if pause_from <= at < until else set()
            if not surely_from < at < surely_until:
                fates |= {"run", "cancelled"} if delete else {"run"}
            if at == skipped:
                fates = {"override"} if is_skipped else fates | {"override"}
            prices = {1} if at < price_from else {2} if at > priced else {1, 2}
            name = occurrence(made["id"], datetime.fromtimestamp(at, UTC))
            self.history.cycles[name] = Cycle(at, fates | {"none"} if at > end else fates, prices)

    async def _create(self, kind, **timing):
        fields = {"external_id": f"{kind} {uuid4()}", "payload": {"price": 1}, "on_missed": "all", **timing}
        made = await self.load.ask("POST", "/v1/schedules", {"job": self.rng.choice(["checked", "unchecked"])} | fields)
        self.schedules.append(made)
        return made

    async def _retime(self, made):
        await self._edit(made, recurrence=self.rng.choice(EVERY_SECOND), timezone=_zone(self.rng.randint(-9, 9)))

    async def _skip(self, made, at):
        """False if it came too late, though an earlier sending may have been in time."""
        return await self._change("skip", "PUT", made, f"/overrides/{_written(at)}", {"skip": True}, 409)

    async def _edit(self, made, **fields):
        """With `If-Match`, so that a copy which a frozen process held cannot undo a later edit."""
        path, request_id = f"/v1/schedules/{made['id']}", str(uuid4())
        self.history.changes["edit"] += 1
        before = latest = await self.load.ask("GET", path)
        while True:
            after = await self.load.ask(
                "PATCH", path, fields, etag=latest["etag"], or_refusal=[412], request_id=request_id
            )
            if after and not self._loses_reply():
                break
            latest = await self.load.ask("GET", path)
        # The price only ever changes, though perhaps from a later time.
        has_altered = "payload" in fields or any(before[name] != after[name] for name in fields)
        self.history.trail.asked[request_id].has_altered = has_altered

    async def _change(self, kind, method, made, route, body=None, too_late=None):
        """Returns whether it was acknowledged, and not refused with the status `too_late`."""
        self.history.changes[kind] += 1
        while True:
            reply = await self.load.ask(method, f"/v1/schedules/{made['id']}{route}", body, or_refusal=[too_late])
            if not self._loses_reply():
                return reply is not None

    def _loses_reply(self):
        """The faults lose only a few replies after the commit, so more are thrown away here."""
        is_lost = self.rng.random() < LOST_REPLIES
        self.history.changes["repeated after a dropped reply"] += is_lost
        return is_lost

    def _daily_at(self, at, offset):
        wall = datetime.fromtimestamp(at, ZoneInfo(_zone(offset)))
        rules = [
            {"cron": f"{wall.second} {wall.minute} {wall.hour} * * *"},
            {"rrule": f"FREQ=DAILY;BYHOUR={wall.hour};BYMINUTE={wall.minute};BYSECOND={wall.second}"},
        ]
        return {"recurrence": self.rng.choice(rules), "timezone": _zone(offset)}


def _zone(offset):
    return f"Etc/GMT{-offset:+}"


def _cycle(made, at):
    return cycle_of({"schedule_id": made["id"], "external_id": made["external_id"], "nominal_at": _written(at)})


def _written(epoch):
    return datetime.fromtimestamp(epoch, UTC).isoformat().replace("+00:00", "Z")


def _epoch(text):
    return datetime.fromisoformat(text).timestamp()
