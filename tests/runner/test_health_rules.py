"""A job's health against shops that fail, throttle or have bad orders, on a clock of its own and with no I/O."""

import heapq
import random
from collections import Counter
from datetime import timedelta
from itertools import count, pairwise
from uuid import uuid4

import pytest

from duely_outbound.client import Reply as HttpReply
from duely_runner.calls.http_replies import outcome_of
from duely_runner.jobs.health import Watch
from duely_runner.policy import health, settle
from duely_runner.policy.health import Health, Reply, Scene
from duely_runner.policy.run import Rules, Run
from tests.runner.world import SECOND, START, TIMEOUT, blank

TICK = 0.02


def at(seconds):
    return START + seconds * SECOND


class Job:
    """Claims and records as two runners do. `shop(seconds, order)` gives a status or None, and how long it takes."""

    def __init__(self, shop, concurrency=50, idempotent=False, retry_after=None, max_attempts=3):
        self.shop, self.concurrency, self.retry_after = shop, concurrency, retry_after
        self.rules = Rules(None, 1, 0, idempotent, False, max_attempts, SECOND, 3600 * SECOND, None)
        self.health, self.now, self.next_call, self.events = Health(), 0.0, 0.0, 0
        self.ready, self.flying, self.ended, self.calls, self.probes, self.states = [], [], [], [], [], ["ok"]
        self.watches, self.numbers, self.rng = [Watch(), Watch()], count(), random.Random(1)

    def order(self, orders):
        counters = dict.fromkeys(["lease_token", "attempt", "attempt_base", "checks"], 0)
        for n in range(orders):
            self._keep(blank(Run, id=uuid4(), record_index=n, state="scheduled", ready_at=at(self.now), **counters))
        return self

    def work(self, until=3600):
        while (self.ready or self.flying) and self.now < until:
            self._record()
            self._claim()
            self.now += TICK if self.health.state != "down" else 10 * TICK
        return Counter(run.state for run in self.ended)

    def _keep(self, run):
        if run.ready_at:
            heapq.heappush(self.ready, (run.attempt > run.attempt_base, run.ready_at, next(self.numbers), run))
        else:
            self.ended.append(run)

    def _claim(self):
        now, runner = at(self.now), self.rng.randrange(2)
        known = health.current(self.health, now)
        room = health.most_calls_now(known, self.concurrency, now) - len(self.flying)
        self.next_call = max(self.next_call, self.now - 0.05)
        while room > 0 and self.ready and self.ready[0][1] <= now and (not known.rate or self.next_call <= self.now):
            run = settle.start(heapq.heappop(self.ready)[-1], self.rules.pack(), now, TIMEOUT, TIMEOUT)
            status, seconds = self.shop(self.now, run.record_index)
            reply = HttpReply(0, sent=status != "refused", status=status if isinstance(status, int) else None)
            reply.retry_after = self.retry_after if status == 429 else None
            ends = self.now + seconds * self.rng.uniform(0.9, 1)
            self.flying.append(
                (
                    ends,
                    runner,
                    Reply(
                        run,
                        outcome_of(reply, run, self.rules, (), False, lambda _: b""),
                        known.state == "down",
                        self.events,
                    ),
                )
            )
            self.calls.append(self.now)
            room, self.next_call = room - 1, self.next_call + (1 / known.rate if known.rate else 0)
            if known.state == "down":
                self.probes.append(self.now)
                self.health, room = health.probing(known, now, TIMEOUT), 0

    def _record(self):
        for runner, watch in enumerate(self.watches):
            if replies := [reply for ends, own, reply in self.flying if own == runner and ends <= self.now]:
                self.flying = [one for one in self.flying if one[1] != runner or one[0] > self.now]
                seen = watch._see(None, replies, now := at(self.now))
                others = len(self.flying), any(ready_at <= now for _, ready_at, *_ in self.ready[:1])
                scene = Scene(now, self.concurrency, *others, self.events, seen.worked_at, seen.worked_per_second)
                for reply in replies:
                    spared = health.is_spared(self.health, reply, len(replies), scene)
                    self._keep(settle.after_attempt(reply.run, self.rules, reply.outcome, now, spared))
                self.health = health.after(self.health, replies, scene)
                if self.health.state != self.states[-1]:
                    self.events += "down" in (self.health.state, self.states[-1])
                    self.states.append(self.health.state)


FAILURES = {
    "502": (502, 0.01),
    "503": (503, 0.01),
    "reset": (None, 0.01),
    "hang": (None, 30),
    "401": (401, 0.01),
    "404": (404, 0.01),
}


@pytest.mark.parametrize("concurrency", [3, 5, 50])
@pytest.mark.parametrize("seconds", [5, 300])
@pytest.mark.parametrize("failure", FAILURES)
def test_an_outage_costs_about_what_was_in_flight_and_the_rate_comes_back(failure, seconds, concurrency):
    job = Job(lambda now, _: FAILURES[failure] if 2 < now < 2 + seconds else (200, 1), concurrency)
    states = job.order(concurrency * 30).work()
    assert 0 < states.total() - states["done"] <= 2 * concurrency + len(job.probes) - 1
    assert states.total() == concurrency * 30
    assert len([probe for probe in job.probes if probe < 2 + seconds]) <= 12
    assert all(later - earlier < 300 for earlier, later in pairwise(job.probes))
    if job.probes:
        assert job.states == ["ok", "down", "ok"]
        assert len([call for call in job.calls if 11 < call - job.probes[-1] < 16]) >= 4.5 * concurrency


def test_probes_grow_rare_but_never_five_minutes_apart_and_spend_nothing_if_unsent():
    job = Job(lambda now, _: ("refused", 0.01) if now < 5000 else (200, 0.01))
    assert job.order(60).work(6000) == {"done": 60}
    gaps = [later - earlier for earlier, later in pairwise(job.probes)]
    assert (gaps[0] < 3, gaps[-1] > 240, max(gaps) < 300) == (True, True, True)


def fixed_window(limit):
    used = Counter()
    return lambda now: used.update([int(now)]) or used[int(now)] <= limit


def bucket(limit, depth):
    state = {"tokens": depth, "at": 0}

    def allows(now):
        state["tokens"], state["at"] = min(state["tokens"] + (now - state["at"]) * limit, depth), now
        state["tokens"] -= (allowed := state["tokens"] >= 1)
        return allowed

    return allows


@pytest.mark.parametrize("retry_after", [None, SECOND], ids=["", "retry-after"])
@pytest.mark.parametrize("limit", [2, 20, 200])
@pytest.mark.parametrize("limiter", ["window", "bucket", "shallow bucket"])
def test_a_shop_with_a_rate_limit_is_called_at_about_that_rate(limiter, limit, retry_after):
    allows = (
        fixed_window(limit) if limiter == "window" else bucket(limit, limit if limiter == "bucket" else 1 + limit / 4)
    )
    job = Job(lambda now, _: (200, 0.05) if allows(now) else (429, 0.01), retry_after=retry_after)
    orders = max(30 * limit, 200)
    assert job.order(orders).work() == {"done": orders}
    assert len(job.calls) < 1.5 * orders
    assert orders / job.now > 0.8 * limit
    assert {run.attempt - run.attempt_base for run in job.ended} == {1}
    assert (set(job.states), health.current(job.health, at(job.now + 60))) == ({"ok", "slowed"}, Health())


@pytest.mark.parametrize("seconds", [2, 3])
def test_a_retry_after_longer_than_the_shops_window_does_not_waste_its_rate(seconds):
    allows = fixed_window(20)
    job = Job(lambda now, _: (200, 0.05) if allows(now) else (429, 0.01), retry_after=seconds * SECOND)
    assert job.order(900).work() == {"done": 900}
    assert (len(job.calls) < 1.5 * 900, 900 / job.now > 0.8 * 20) == (True, True)


def test_a_shop_that_closes_while_the_job_is_slowed_is_left_alone_as_it_asks():
    allows = fixed_window(20)
    job = Job(lambda now, _: (200 if allows(now) and not 12 < now < 20 else 429, 0.01), retry_after=8 * SECOND)
    assert job.order(300).work() == {"done": 300}
    assert [call for call in job.calls if 14 < call < 20] == []


def test_a_first_429_spends_no_attempt_while_other_orders_wait():
    job = Job(lambda now, _: (429 if now < 3 else 200, 0.01), concurrency=1, max_attempts=1)
    assert job.order(10).work() == {"done": 10}


def test_calls_that_hung_in_an_outage_and_end_after_it_are_no_second_outage():
    job = Job(lambda now, _: (None, 30) if now < 5 else (200, 0.01), concurrency=200)
    for second in range(1, 6):
        job.order(30).work(second)
    while job.health.state != "down":
        job.work(job.now + 0.1)
    assert (job.order(1).work()["needs_review"], job.states) == (150, ["ok", "down", "ok"])


def test_a_long_retry_after_holds_the_whole_job():
    job = Job(lambda now, _: (429 if now < 1 else 200, 0.01), 5, retry_after=20 * SECOND)
    assert job.order(30).work() == {"done": 30}
    assert [call for call in job.calls if 1 < call < 20] == []


def test_a_shop_that_turns_everything_away_is_down_but_one_order_that_it_does_just_fails():
    job = Job(lambda now, _: (429, 0.01))
    assert (job.order(20).work(200), job.states) == ({}, ["ok", "slowed", "down"])
    assert Job(lambda now, _: (429, 0.01)).order(1).work(200) == {"failed": 1}


@pytest.mark.parametrize("concurrency", [5, 50, 500])
@pytest.mark.parametrize(
    "shop",
    [
        lambda now, n: (500, 0.01) if n % 10 == 0 else (200, 0.3),
        lambda now, n: (None, 3) if n % 10 == 0 else (200, 0.05),
        lambda now, n: (402, 0.01) if n < 500 else (200, 0.01),
        lambda now, n: (500, 0.01) if 100 <= n < 105 else (200, 0.01),
    ],
    ids=["one in ten fails fast", "one in ten hangs", "500 declines", "a few in a row"],
)
def test_bad_orders_do_not_stop_a_job(shop, concurrency):
    job = Job(shop, concurrency, idempotent=True)
    assert (job.order(600).work().total(), job.states) == (600, ["ok"])


def test_a_daily_job_is_not_held_back_by_last_weeks_failures():
    job = Job(lambda now, _: (500, 0.01), concurrency=1)
    for day in range(14):
        job.now = day * timedelta(days=1).total_seconds()
        job.order(1).work(job.now + 1)
    assert (len(job.calls), job.states) == (14, ["ok"])


def test_a_probe_that_is_refused_for_the_endpoints_reasons_runs_after_the_outage():
    job = Job(lambda now, _: (401 if now < 100 else 200, 0.01), concurrency=10)
    assert (job.order(50).work(), len(job.probes) > 5) == ({"failed": 10, "done": 40}, True)
