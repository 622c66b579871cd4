"""The client of Duely's API, for asyncio."""

from typing import Self

from duely._bridge import Bridged, LoopWaits, awaited
from duely.client import Client
from duely.resources import asynchronous


class _OnTheLoop(Client):
    _waits = LoopWaits


class AsyncClient(Bridged):
    """`Client`, with each method awaited and each list read by `async for`. Use it in one event loop.

    A change that is cancelled may still take effect: give an `idempotency_key` to be able to repeat it.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, timeout: float = 60, retries: int = 4
    ) -> None:
        plain = _OnTheLoop(url, key, timeout=timeout, retries=retries)
        super().__init__(plain)
        self.url = plain.url
        self.jobs = asynchronous.AsyncJobs(plain.jobs)
        self.schedules = asynchronous.AsyncSchedules(plain.schedules)
        self.runs = asynchronous.AsyncRuns(plain.runs)
        self.batches = asynchronous.AsyncBatches(plain.batches)
        self.subscriptions = asynchronous.AsyncSubscriptions(plain.subscriptions)
        self.deliveries = asynchronous.AsyncDeliveries(plain.deliveries)
        self.keys = asynchronous.AsyncKeys(plain.keys)
        self.audit = asynchronous.AsyncAudit(plain.audit)
        self.operator_audit = asynchronous.AsyncAudit(plain.operator_audit)
        self.partners = asynchronous.AsyncPartners(plain.partners)
        self.dead_letters = asynchronous.AsyncDeadLetters(plain.dead_letters)
        self.recovery = asynchronous.AsyncRecoveries(plain.recovery)

    me = awaited(Client.me)
    find = awaited(Client.find)
    close = awaited(Client.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
