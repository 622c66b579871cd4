"""Starts services, and stops them without leaving work in doubt."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial

import uvicorn

from duely_platform.db.errors import is_fault
from duely_platform.db.migrate import NewerSchema
from duely_platform.draining import drain
from duely_platform.error_text import describe
from duely_platform.memory import collect_garbage
from duely_platform.service import Service
from duely_platform.settings import SettingsError
from duely_platform.work.cancellation import end_tasks

log = logging.getLogger(__name__)

_REQUEST_GRACE_SECONDS = 20
# For the services behind the first, whose callers have gone by then.
_ABANDONED_GRACE_SECONDS = 2
ACCEPTS_A_ROUND = 16

_Step = Callable[[], Awaitable[None]]


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """One process may hold several servers, so signals are its owner's business."""
        yield

    def serve_on(self, sock: socket.socket) -> asyncio.Task[None]:
        """uvloop accepts one connection for each descriptor and round of the loop.

        With one descriptor, a busy service would leave every partner's requests in the kernel's one queue.
        """
        return asyncio.create_task(self.serve([sock, *(sock.dup() for _ in range(ACCEPTS_A_ROUND - 1))]))


@asynccontextmanager
async def running(
    services: Sequence[tuple[Service, socket.socket]], last_step: _Step | None = None
) -> AsyncIterator[None]:
    """Serve until the block ends. The first service is the one that clients call, and any others are behind it.

    They listen at once, and become ready together: when every schema is, and `last_step` has been taken.
    An error that cannot be waited out, such as a migration that fails or a later release's schema, ends the block.
    """
    every = [service for service, _ in services]
    for service in every:
        await service.migrator.open()
    front = _Server(_config(every[0], _REQUEST_GRACE_SECONDS))
    servers = [front, *(_Server(_config(service, _ABANDONED_GRACE_SECONDS)) for service in every[1:])]
    serving = [one.serve_on(sock) for one, (_, sock) in zip(servers, services, strict=True)]
    loops: list[asyncio.Task[None]] = []
    try:
        async with asyncio.TaskGroup() as group:
            steps = [group.create_task(_when_possible(service, partial(_prepare, service))) for service in every]
            watch = group.create_task(_start_and_watch(every, steps, last_step, loops))
            yield
            await end_tasks([watch, *steps])
    except ExceptionGroup as group_of_errors:
        raise group_of_errors.exceptions[0] from None
    finally:
        # The loops go on meanwhile: leases need their heartbeat, and outcomes their relay. So does the API, and
        # /readyz says so, because there may be no other replica to send a request to.
        lost = await drain(every)
        for service in every:
            service.stopping = True
        front.should_exit = True
        await asyncio.wait(serving[:1])
        for server in servers:
            server.should_exit = True
        await asyncio.wait(serving)
        await end_tasks(loops)
        await asyncio.gather(*map(_close, every))
    if lost:
        raise lost


async def _close(service: Service) -> None:
    for close in [*service.closers, service.db.close]:
        with suppress(Exception):
            await close()


def _config(service: Service, grace: int) -> uvicorn.Config:
    return uvicorn.Config(
        service.__call__,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # Longer than any client here keeps an idle connection, so that none is closed under a request.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=grace,
    )


async def _start_and_watch(
    services: Sequence[Service],
    steps: Sequence[asyncio.Task[None]],
    last_step: _Step | None,
    loops: list[asyncio.Task[None]],
) -> None:
    await asyncio.gather(*steps)
    if last_step:
        await _when_possible(services[0], last_step)
    loops.append(asyncio.create_task(collect_garbage()))
    for service in services:
        service.migrated = True
        log.info("%s is ready", service.name)
        loops.extend(asyncio.create_task(loop.run(), name=loop.name) for loop in service.loops)
    refusals = [service.migrator.refusal for service in services]
    refused, _ = await asyncio.wait(refusals, return_when=asyncio.FIRST_COMPLETED)
    raise SettingsError(f"DUELY_DATABASE_URL: {refused.pop().result()}")


async def _prepare(service: Service) -> None:
    await service.migrator.migrate()
    await service.check_secret_key()
    await service.recovery.start()


async def _when_possible(service: Service, step: _Step) -> None:
    reported = ""
    while True:
        try:
            return await step()
        except SettingsError:
            raise
        except NewerSchema as error:
            raise SettingsError(f"DUELY_DATABASE_URL: {error}") from None
        except Exception as error:
            if is_fault(error):
                failure = f"cannot migrate the schema {service.name}: {describe(error).splitlines()[0]}"
                raise SettingsError(f"DUELY_DATABASE_URL: {failure}") from error
            if reported != (reported := describe(error)):
                log.warning("%s is waiting for Postgres (DUELY_DATABASE_URL): %s", service.name, reported)
            await asyncio.sleep(0.5)
