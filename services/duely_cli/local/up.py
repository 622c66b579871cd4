"""`duely up`: every service in one process."""

import asyncio
import json
import secrets
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from duely_bus.direct import DirectTransport
from duely_bus.kafka import KafkaTransport
from duely_bus.settings import KafkaSettings
from duely_bus.transport import Transport
from duely_cli.failure import Failure
from duely_cli.local.folder import OBJECTS, POSTGRES, SECRETS, check_whole
from duely_cli.local.keeper import kept_running
from duely_cli.local.postgres import CLUSTER, embedded_server
from duely_cli.local.private_files import replacing
from duely_cli.local.welcome import welcome
from duely_cli.local.witness import FolderWitness, warn_of_lost_messages
from duely_cli.process import listen, local_url, stop_signal
from duely_cli.serve import build, load_settings
from duely_gateway.access.first_partner import FirstPartner, find_or_make
from duely_outbound.guard import Guard
from duely_platform.lifecycle import running
from duely_platform.service import Service
from duely_platform.settings import CommaList, ServiceSettings, Settings
from duely_platform.telemetry.tracing import configure_tracing
from duely_platform.work.loops import Loop

_BEHIND_THE_GATEWAY = ("scheduler", "runner", "notifier", "batch")
_SECRETS = ("admin_token", "internal_token", "secret_key")
_IN_THE_FOLDER_UNLESS_GIVEN = ("database_url", "object_store", "secret_key")


class Given(Settings):
    """What `up` supplies itself when the environment does not."""

    database_url: str | None = None
    kafka_bootstrap: str | None = None
    object_store: str | None = None
    public_url: str | None = None
    egress_allow: CommaList = []  # noqa: RUF012
    admin_token: str | None = None
    internal_token: str | None = None
    secret_key: str | None = None


@dataclass(frozen=True)
class Running:
    url: str
    admin_token: str
    first_partner: FirstPartner | None
    is_on_loopback: bool
    is_held: bool


async def up(data: Path, host: str, port: int) -> None:
    stop = stop_signal()
    configure_tracing("duely")
    async with all_services(data, listen(host, port), stop, Given.load()) as duely:
        # A new key is shown even at a stop, since there is no second chance.
        if duely.first_partner or not stop.is_set():
            print(welcome(duely.url, data, duely.first_partner, duely.is_on_loopback, duely.is_held), flush=True)
        await stop.wait()


@asynccontextmanager
async def all_services(data: Path, public: socket.socket, stop: asyncio.Event, given: Given) -> AsyncIterator[Running]:
    """Enters when every route can be served, or when `stop` is set."""
    data = Path.cwd() / data
    sockets = {name: listen("127.0.0.1", 0) for name in _BEHIND_THE_GATEWAY}
    is_on_loopback = ip_address(public.getsockname()[0]).is_loopback
    async with AsyncExitStack() as stack:
        try:
            check_whole(data)
            (data / OBJECTS).mkdir(parents=True, exist_ok=True)
            postgres = None if given.database_url else stack.enter_context(embedded_server(data / POSTGRES))
            tokens = _secrets(data / SECRETS, given)
        except OSError as error:
            raise Failure(f"cannot keep data in {data}: {error.strerror}") from None
        values: dict[str, Any] = {
            "database_url": postgres.url if postgres else given.database_url,
            "object_store": given.object_store or (data / OBJECTS).as_uri(),
            "public_url": given.public_url or local_url(public),
            "egress_allow": given.egress_allow,
            **tokens,
            **{f"{name}_url": f"http://127.0.0.1:{sock.getsockname()[1]}" for name, sock in sockets.items()},
        }
        transport: Transport = DirectTransport()
        if given.kafka_bootstrap:
            transport = KafkaTransport(KafkaSettings.load(), ServiceSettings.load(**values).retention)
        stack.push_async_callback(transport.close)
        inner = [(build(name, load_settings(name, **values), transport), sock) for name, sock in sockets.items()]
        gateway = build("gateway", load_settings("gateway", **values), None)
        services = [gateway, *(service for service, _ in inner)]
        elsewhere = [f"DUELY_{name.upper()}" for name in _IN_THE_FOLDER_UNLESS_GIVEN if getattr(given, name)]
        cluster = data / POSTGRES / CLUSTER if postgres else None
        recoveries = [service.recovery for service in services]
        witness = FolderWitness(data, cluster, recoveries, elsewhere)
        if not (postgres or given.kafka_bootstrap):
            warn_of_lost_messages(recoveries)
        gateway.loops.append(Loop("up.notes", witness.note))
        stack.callback(witness.note_last)
        first: FirstPartner | None = None

        async def before_any_work() -> None:
            nonlocal first
            await witness.testify()
            # A call that the guard refuses has failed for good.
            first = await find_or_make(gateway.db)
            if first and is_on_loopback:
                _open_loopback(services, first)

        if postgres:
            await stack.enter_async_context(kept_running(postgres, partial(_holds_work, services), stop))
        await stack.enter_async_context(running([(gateway, public), *inner], before_any_work))
        await _until_ready(gateway, stop)
        is_held = any(finding.resumed_at is None for service in services for finding in service.recovery.findings)
        yield Running(local_url(public), tokens["admin_token"].split(",")[0].strip(), first, is_on_loopback, is_held)


def _open_loopback(services: Sequence[Service], partner: FirstPartner) -> None:
    for service in services:
        if guard := service.app.state.parts.get(Guard):
            guard.allow_for(partner.id, ["127.0.0.0/8", "::1"])


def _holds_work(services: Sequence[Service]) -> bool:
    return any(worker.in_flight for service in services for worker in service.workers)


async def _until_ready(service: Service, stop: asyncio.Event) -> None:
    while not (stop.is_set() or service.migrated):  # noqa: ASYNC110
        await asyncio.sleep(0.02)


def _secrets(path: Path, given: Given) -> dict[str, str]:
    """The secrets that were given. Each missing secret is made at random once, and then kept."""
    kept: dict[str, str] = json.loads(path.read_bytes()) if path.exists() else {}
    new = {name: secrets.token_urlsafe(32) for name in _SECRETS if name not in kept and not getattr(given, name)}
    if new:
        kept |= new
        with replacing(path) as file:
            file.write(json.dumps(kept, indent=2).encode())
    return {name: getattr(given, name) or kept[name] for name in _SECRETS}
