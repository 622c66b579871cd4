"""The loop of all leased work: claim, heartbeat, finish, reap."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Generic, Protocol, TypeVar

from duely_platform.db.errors import is_setback
from duely_platform.db.gate import GateClosed, only_while
from duely_platform.error_text import describe
from duely_platform.work.halving import in_halves
from duely_platform.work.loops import Loop

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
_HELD_SECONDS = 0.1
# Work that began together mostly ends together, and a commit costs as much as dozens of rows.
_STRAGGLER_SECONDS = 0.005

Claim = TypeVar("Claim")
Outcome = TypeVar("Outcome")
# With the task that performed it, by which a claim is known until it is recorded.
_Finished = tuple[Claim, Outcome, asyncio.Task[None] | None]


class Queue(Protocol[Claim, Outcome]):
    async def claim(self, free: int, in_flight: Collection[Claim]) -> Sequence[Claim]:
        """Lease up to `free` pieces of work. `in_flight` is what this worker is performing already."""

    async def perform(self, claim: Claim) -> Outcome:
        """Do the work, with no transaction open. If this raises, the lease is left to expire."""

    async def heartbeat(self, claims: Sequence[Claim]) -> None:
        """Extend those of the leases that are still ours. Goes to Postgres even with none, to see that it answers."""

    async def finish(self, finished: Sequence[tuple[Claim, Outcome]]) -> None:
        """Record outcomes, each guarded on its attempt. May be called again with the same ones."""

    async def reap(self) -> int:
        """Settle some leases that have expired, and say how many."""


class Worker(Generic[Claim, Outcome]):
    def __init__(
        self, name: str, queue: Queue[Claim, Outcome], *, slots: int, lease: timedelta, wake: asyncio.Event
    ) -> None:
        self.name = name
        self.may_claim: Callable[[], bool] = lambda: True
        self._queue = queue
        self._slots = slots
        self._lease = lease.total_seconds()
        self._wake = wake
        self._in_flight: dict[asyncio.Task[None] | None, Claim] = {}
        self._finished: list[_Finished[Claim, Outcome]] = []
        self._again: list[_Finished[Claim, Outcome]] = []
        self._has_finished = asyncio.Event()
        self._released = asyncio.Event()
        self._claiming = asyncio.Lock()
        self._draining = False
        self._reachable_since = self._reached_at = float("-inf")
        self.loops = [
            Loop(f"{name}.claim", self._claim, wake),
            Loop(f"{name}.finish", self._finish, self._has_finished),
            Loop(f"{name}.heartbeat", self._heartbeat),
            Loop(f"{name}.reap", self._reap),
        ]

    @property
    def in_flight(self) -> int:
        return len(self._in_flight)

    @property
    def unrecorded(self) -> int:
        """How many of those in flight have been performed, and wait only for Postgres."""
        return sum(task in self._in_flight for *_, task in self._finished)

    async def drain(self) -> None:
        """Stop claiming, and return once all that was claimed is recorded."""
        self._draining = True
        async with self._claiming:
            if self._in_flight:
                log.info("%s waits for %d in flight", self.name, len(self._in_flight))
            while self._in_flight:
                self._released.clear()
                await self._released.wait()

    async def _claim(self) -> float:
        free = self._slots - len(self._in_flight)
        if self._draining or not free:
            return POLL_SECONDS
        if not self.may_claim():
            return _HELD_SECONDS
        async with self._claiming:
            claims: Sequence[Claim] = ()
            with suppress(GateClosed), only_while(self.may_claim):
                claims = await self._queue.claim(free, list(self._in_flight.values()))
            start = asyncio.get_running_loop().create_task
            self._in_flight |= {start(self._work(claim)): claim for claim in claims}
        return 0 if claims else POLL_SECONDS

    async def _work(self, claim: Claim) -> None:
        task = asyncio.current_task()
        try:
            self._finished.append((claim, await self._queue.perform(claim), task))
        except BaseException as error:
            self._release([task])
            if not isinstance(error, Exception):
                raise
            log.exception("%s gave up a claim, whose lease will expire", self.name)
        self._has_finished.set()

    def _release(self, tasks: Sequence[asyncio.Task[None] | None]) -> None:
        for task in tasks:
            self._in_flight.pop(task, None)
        self._released.set()
        self._wake.set()

    async def _finish(self) -> float:
        """Whatever finished during the last commit shares the next. In an outage it stays here, and is tried again."""
        if 0 < len(self._finished) < len(self._in_flight):
            await asyncio.sleep(_STRAGGLER_SECONDS)
        group = self._finished[:]
        if group:
            self._again = []
            await in_halves(group, self._record, self._give_up)
            self._finished[: len(group)] = self._again
        return 0 if self._finished else self._lease

    async def _record(self, group: Sequence[_Finished[Claim, Outcome]]) -> None:
        await self._queue.finish([(claim, outcome) for claim, outcome, _ in group])
        self._release([task for *_, task in group])

    async def _give_up(self, finished: _Finished[Claim, Outcome], error: Exception) -> None:
        """Only this worker knows the outcome, so after a setback it waits for the next pass instead."""
        if is_setback(error):
            log.warning("%s could not record an outcome, and will try again: %s", self.name, describe(error))
            self._again.append(finished)
        else:
            log.error("%s could not record an outcome, whose lease will expire", self.name, exc_info=error)
            self._release([finished[2]])

    async def _heartbeat(self) -> float:
        if self._in_flight:
            await self._queue.heartbeat(list(self._in_flight.values()))
        return self._lease / 4

    async def _reap(self) -> float:
        """Reaps only after a whole lease period in touch with Postgres, in which live workers have renewed theirs."""
        started = time.monotonic()
        period = min(self._lease / 4, 2.0)
        if started - self._reached_at > period + self._lease / 2:
            self._reachable_since = started
        self._reached_at = float("-inf")
        if started - self._reachable_since < self._lease:
            await self._queue.heartbeat([])
            reaped = 0
        else:
            reaped = await self._queue.reap()
        self._reached_at = started
        if reaped:
            self._wake.set()
        return 0 if reaped else period
