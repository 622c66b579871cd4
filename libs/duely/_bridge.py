"""Runs the client's plain methods on the event loop.

A method runs in a greenlet. Where it would wait, the greenlet hands an awaitable to the caller's task, and goes on
with the result. The task's cancellation is raised at that place, so `finally` and `with` clean up as usual.
"""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import httpx
from greenlet import getcurrent, greenlet

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_END: Any = object()


class Bridged:
    """Offers the methods of `plain` that a subclass names with `awaited` or `paged`."""

    def __init__(self, plain: object) -> None:
        self._plain = plain


def awaited(
    method: Callable[Concatenate[Any, _Arguments], _Result],
) -> Callable[Concatenate[Bridged, _Arguments], Coroutine[Any, Any, _Result]]:
    @wraps(method)
    async def call(self: Bridged, /, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        return await _run(partial(method, self._plain, *arguments, **options))

    return call


def paged(
    method: Callable[Concatenate[Any, _Arguments], Iterator[_Result]],
) -> Callable[Concatenate[Bridged, _Arguments], AsyncIterator[_Result]]:
    @wraps(method)
    def call(self: Bridged, /, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> AsyncIterator[_Result]:
        return _each(method(self._plain, *arguments, **options))

    return call


async def _run(function: Callable[[], _Result]) -> _Result:
    worker = greenlet(function)
    worker.gr_context = getcurrent().gr_context
    handed = worker.switch()
    while not worker.dead:
        try:
            result = await handed
        except BaseException as error:
            handed = worker.throw(type(error), error, error.__traceback__)
        else:
            handed = worker.switch(result)
    return cast(_Result, handed)


async def _each(items: Iterator[_Result]) -> AsyncIterator[_Result]:
    while (item := await _run(lambda: next(items, _END))) is not _END:
        yield item


def _wait(awaitable: Awaitable[_Result]) -> _Result:
    return cast(_Result, cast(greenlet, getcurrent().parent).switch(awaitable))


class _Body(httpx.SyncByteStream):
    def __init__(self, blocks: AsyncIterator[bytes]) -> None:
        self._blocks = blocks

    def __iter__(self) -> Iterator[bytes]:
        while (block := _wait(anext(self._blocks, None))) is not None:
            yield block


class LoopWaits:
    def __init__(self, url: httpx.URL, **settings: Any) -> None:
        self.url = url
        self._settings = settings
        self._http: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def _opened(self) -> httpx.AsyncClient:
        async with self._opening:
            # Making one reads the system's certificates, which takes tens of milliseconds.
            self._http = self._http or await asyncio.to_thread(httpx.AsyncClient, base_url=self.url, **self._settings)
            return self._http

    @contextmanager
    def stream(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        if isinstance(request["content"], Iterator):
            request["content"] = _each(request["content"])
        http = _wait(self._opened())
        reply = _wait(http.send(http.build_request(method, path, **request), stream=True))
        try:
            body = _Body(reply.aiter_raw())
            yield httpx.Response(reply.status_code, headers=reply.headers, stream=body, extensions=reply.extensions)
        finally:
            _wait(reply.aclose())

    def sleep(self, seconds: float) -> None:
        _wait(asyncio.sleep(seconds))

    def on_disk(self, work: Callable[[], _Result]) -> _Result:
        working = asyncio.get_running_loop().run_in_executor(None, work)
        try:
            return _wait(asyncio.shield(working))
        except asyncio.CancelledError:
            # A thread cannot be stopped, and must not make a file after the clean-up has looked for it.
            _wait(asyncio.wait([working]))
            raise

    def call_back(self, function: Callable[..., object], *arguments: object) -> None:
        if inspect.isawaitable(result := function(*arguments)):
            _wait(result)

    def close(self) -> None:
        _wait(_wait(self._opened()).aclose())
