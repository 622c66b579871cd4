"""A semaphore for requests, whose clients may give up and send them again."""

import asyncio
import time
from collections import OrderedDict

OVERLOAD_SECONDS = 0.5


class Turns:
    """In order, until one has waited OVERLOAD_SECONDS. Then every other turn goes to the newest.

    In order alone, each request would be served after its client had repeated it, and the line would never end.
    """

    def __init__(self, at_once: int) -> None:
        self._free, self._took_newest = at_once, False
        self._waiting_since: OrderedDict[asyncio.Event, float] = OrderedDict()

    async def acquire(self) -> None:
        if self._free:
            self._free -= 1
            return
        given = asyncio.Event()
        self._waiting_since[given] = time.monotonic()
        try:
            await given.wait()
        except BaseException:
            if given.is_set():
                self.release()
            else:
                del self._waiting_since[given]
            raise

    def release(self) -> None:
        if not self._waiting_since:
            self._free += 1
            return
        longest_wait = time.monotonic() - next(iter(self._waiting_since.values()))
        self._took_newest = longest_wait > OVERLOAD_SECONDS and not self._took_newest
        self._waiting_since.popitem(last=self._took_newest)[0].set()

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()
