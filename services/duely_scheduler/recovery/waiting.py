"""Keeps requests from changing schedules that may be out of date. What is read back later would lose to the change."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, suppress
from typing import Annotated

from fastapi import Depends

from duely_platform.db.gate import only_while
from duely_platform.http.problems import unavailable
from duely_platform.http.routing import provided
from duely_platform.recovery.hold import Recovery

_ASKING_SECONDS = 5.0


class Waiting:
    def __init__(self, recovery: Recovery) -> None:
        self.recovery = recovery
        self._question, self._given_up_at = 0, 0.0

    def is_open(self, needs_witness: bool) -> bool:
        recovery = self.recovery
        return recovery.caught_up if needs_witness else all(one.caught_up for one in recovery.findings)

    def unless_behind(self) -> AbstractContextManager[None]:
        """A request's own connection may be the first to a replica that has forgotten its `Idempotency-Key`."""
        recovery, question = self.recovery, self.recovery.question
        return only_while(lambda: self.is_open(needs_witness=recovery.question != question))

    async def or_refuse(self, needs_witness: bool) -> None:
        """Asking Kafka takes a moment. If it is down, only the first requests wait for that."""
        recovery = self.recovery
        if not recovery.asked:
            if self._question != recovery.question:
                self._question, self._given_up_at = recovery.question, time.monotonic() + _ASKING_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(self._given_up_at - time.monotonic()):
                    await recovery.until(lambda: recovery.asked)
        if not self.is_open(needs_witness):
            why = "is catching up after a restore" if recovery.asked else "cannot yet compare its data with Kafka"
            raise unavailable(f"the scheduler {why}; try again shortly", nothing_changed=True)


OwnWaiting = Annotated[Waiting, provided(Waiting)]


async def _up_to_date(waiting: OwnWaiting) -> AsyncIterator[None]:
    await waiting.or_refuse(needs_witness=True)
    with only_while(lambda: waiting.is_open(needs_witness=True)):
        yield


async def _not_behind(waiting: OwnWaiting) -> AsyncIterator[None]:
    await waiting.or_refuse(needs_witness=False)
    with waiting.unless_behind():
        yield


# For what starts from a schedule's stored state, and so first fires what that says is due.
UP_TO_DATE = Depends(_up_to_date)
# For making and deleting, which hold whatever is read back, and so go on while Kafka is down.
NOT_BEHIND = Depends(_not_behind)
