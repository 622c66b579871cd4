"""Requests get only a part of the pool, and one partner's a part of that. The rest renews leases and does the work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from weakref import WeakValueDictionary

from duely_platform.db import pool
from duely_platform.work.turns import Turns

FOR_REQUESTS = 7
FOR_ONE_PARTNER = 5

# The partner of the request that this task serves. It is empty if there is none, and None outside a request.
serving: ContextVar[str | None] = ContextVar("serving", default=None)


class Shares:
    def __init__(self) -> None:
        self._all = Turns(FOR_REQUESTS)
        self._own: WeakValueDictionary[str, Turns] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, partner: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(pool.WAIT_SECONDS):
                    if partner:
                        await stack.enter_async_context(self._own.setdefault(partner, Turns(FOR_ONE_PARTNER)))
                    await stack.enter_async_context(self._all)
            except TimeoutError:
                raise TimeoutError(f"no connection to Postgres for a request in {pool.WAIT_SECONDS} s") from None
            # A request that needs a second connection must not wait for its own first one.
            stack.callback(serving.set, partner)
            serving.set(None)
            yield
