"""A server process's event loop, listening socket and stop signal."""

import asyncio
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvloop

from duely_cli.failure import Exit, Failure
from duely_platform.draining import OutcomesLost
from duely_platform.settings import LogSettings, SettingsError
from duely_platform.telemetry.logs import configure_logs


def run(command: Coroutine[Any, Any, None]) -> None:
    try:
        configure_logs(LogSettings.load().log_level)
        # Each call in flight is a socket, and the usual soft limit of 1,024 is below a runner's slots and pools.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_000)), hard))
        # The event loop waits this long for a busy thread each time that it wakes, and the default is 5 ms.
        sys.setswitchinterval(0.001)
        uvloop.run(_with_threads(command))
    except (Failure, SettingsError) as error:
        print(f"duely: {error}", file=sys.stderr)
        sys.exit(error.code if isinstance(error, Failure) else Exit.USAGE)
    except OutcomesLost as error:
        sys.exit(f"duely: {error}")
    finally:
        command.close()


def run_to_its_end(command: Callable[[], str]) -> None:
    """For a command that works on files, and prints what it has done. SIGTERM lets it tidy up, as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        print(command())
    except (Failure, OSError) as error:
        print(f"duely: {error}", file=sys.stderr)
        sys.exit(error.code if isinstance(error, Failure) else Exit.ERROR)
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)


async def _with_threads(command: Coroutine[Any, Any, None]) -> None:
    # asyncio's own pool has six threads on two cores, and one partner's files and requests may hold more than that.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(64))
    await command


def listen(host: str, port: int) -> socket.socket:
    """The host `all` is every address of both families, or of IPv4 where the kernel has no IPv6."""
    try:
        if host == "all":
            both = socket.has_dualstack_ipv6()
            return socket.create_server(
                ("", port), family=socket.AF_INET6 if both else socket.AF_INET, dualstack_ipv6=both
            )
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Failure(f"cannot listen on {host}:{port}: {cause}; choose another with --host or --port") from None


def local_url(listening: socket.socket) -> str:
    """Where a client on this machine reaches the socket."""
    host, port = listening.getsockname()[:2]
    if host == "::":
        host = "::1" if listening.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY) else "127.0.0.1"
    shown = "127.0.0.1" if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
    return f"http://{shown}:{port}"


def stop_signal() -> asyncio.Event:
    """Set by SIGTERM or Ctrl-C. A second Ctrl-C ends the process without waiting for calls in flight."""
    stop = asyncio.Event()

    def interrupt() -> None:
        if stop.is_set():
            os._exit(Exit.INTERRUPTED)
        stop.set()

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupt)
    return stop
