"""Every wait of the client: for the network, the clock, the disk or the caller's own function.

The client's methods wait only through these, so that `AsyncClient` can run the same methods on `_bridge.LoopWaits`.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

import httpx

_Result = TypeVar("_Result")


class Waits(Protocol):
    url: httpx.URL

    def stream(self, method: str, path: str, **request: Any) -> AbstractContextManager[httpx.Response]: ...

    def sleep(self, seconds: float) -> None: ...

    def on_disk(self, work: Callable[[], _Result]) -> _Result: ...

    def call_back(self, function: Callable[..., object], *arguments: object) -> None: ...

    def close(self) -> None: ...


class BlockingWaits:
    def __init__(self, url: httpx.URL, **settings: Any) -> None:
        self.url = url
        self._http = httpx.Client(base_url=url, **settings)

    def stream(self, method: str, path: str, **request: Any) -> AbstractContextManager[httpx.Response]:
        return self._http.stream(method, path, **request)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def on_disk(self, work: Callable[[], _Result]) -> _Result:
        return work()

    def call_back(self, function: Callable[..., object], *arguments: object) -> None:
        function(*arguments)

    def close(self) -> None:
        self._http.close()
