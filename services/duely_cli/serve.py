"""`duely serve`: one service, on Kafka."""

import asyncio
import os
import signal
import socket
from importlib import import_module
from typing import Any

from duely_bus.kafka import KafkaTransport
from duely_bus.settings import KafkaSettings
from duely_bus.transport import Transport
from duely_chassis.lifecycle import running
from duely_chassis.service import Service
from duely_chassis.settings import ServiceSettings
from duely_chassis.tracing import configure_tracing
from duely_cli.failure import Failure


async def serve(name: str, host: str, port: int) -> None:
    stop = stop_signal()
    settings = load_settings(name)
    configure_tracing(f"duely-{name}")
    transport = None if name == "gateway" else KafkaTransport(KafkaSettings.load(), settings.retention)
    service = build(name, settings, transport)
    if transport:
        service.closers.append(transport.close)
    async with running([(service, listen(host, port))]):
        await stop.wait()


def load_settings(name: str, **given: Any) -> ServiceSettings:
    kind: type[ServiceSettings] = getattr(import_module(f"duely_{name}.settings"), f"{name.title()}Settings")
    return kind.load(**{field: value for field, value in given.items() if field in kind.model_fields})


def build(name: str, settings: ServiceSettings, transport: Transport | None) -> Service:
    app = import_module(f"duely_{name}.app")
    service: Service = app.build(settings, transport) if transport else app.build(settings)
    return service


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Failure(f"cannot listen on {host}:{port}: {cause}; choose another with --host or --port") from None


def stop_signal() -> asyncio.Event:
    """Set by SIGTERM or Ctrl-C. A second Ctrl-C ends the process without waiting for calls in flight."""
    stop = asyncio.Event()

    def interrupt() -> None:
        if stop.is_set():
            os._exit(130)
        stop.set()

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupt)
    return stop
