"""One request under one deadline, never retried or redirected, whose result says whether it may have been sent."""

import asyncio
import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote
from uuid import UUID

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, StreamWriter
from multidict import CIMultiDict
from yarl import URL

from duely_outbound.connections import Connections, reader_of
from duely_outbound.guard import Guard, Refused
from duely_outbound.reply_body import Unreadable, read_body
from duely_outbound.tls import is_refused_certificate
from duely_platform.error_text import describe

# Some servers send a timestamp where seconds belong.
LONGEST_RETRY_AFTER = timedelta(days=1)
# Some servers send no ticket. A refusal that comes later than this may leave a call in doubt.
_JUDGING_SECONDS = 0.5
_USUAL_HEADERS = {"User-Agent": "Duely", "Accept-Encoding": "identity"}
_NO_TIMEOUT = aiohttp.ClientTimeout()
_TARGET = re.compile(r"//[^/?#]*/?([^#]*)")
_NOT_IN_A_URL = re.compile(r"[^A-Za-z0-9._~:/?\[\]@!$&'()*+,;=%-]|%(?![0-9A-Fa-f]{2})")


@dataclass(slots=True)
class Reply:
    deadline: float
    # False only when no byte of the request can have left.
    sent: bool = False
    refused: bool = False
    status: int | None = None
    retry_after: timedelta | None = None
    body: bytes = b""
    # Why there is no status, or why the body is not whole.
    error: str | None = None


class _Target(NamedTuple):
    path: str
    usual: aiohttp.ClientRequest  # says where to connect, and has the headers that every request there starts from


class _GuardedResolver(AbstractResolver):
    """The addresses that are checked are the ones that are dialled, so DNS cannot change them in between."""

    def __init__(self, guard: Guard, resolver: AbstractResolver) -> None:
        self._guard = guard
        self._resolver = resolver

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        answers = await self._resolver.resolve(host, port, family)
        for answer in answers:
            self._guard.check_address(host, answer["host"])
        return answers

    async def close(self) -> None:
        """The client closes the resolver, which all its guards share."""


async def _until_accepted(connection: Connection) -> None:
    """In TLS 1.3 a server judges the client's certificate after the handshake. A session ticket shows that it has."""
    tls = connection.transport and connection.transport.get_extra_info("ssl_object")
    with suppress(TimeoutError):
        async with asyncio.timeout(_JUDGING_SECONDS):
            while tls and tls.version() == "TLSv1.3" and not connection.closed and not tls.session.has_ticket:  # noqa: ASYNC110
                await asyncio.sleep(0.002)
    if connection.closed:
        raise ConnectionError(
            "the server ended the connection after the TLS handshake, as if it refused the certificate"
        )


class _Lane:
    """All that is remembered under one guard. A kept connection or DNS answer is used without being judged again."""

    def __init__(self, guard: Guard, resolver: AbstractResolver, connector_options: Mapping[str, Any]) -> None:
        # What the guard says of a URL's text never changes. Its name is judged each time that it is dialled.
        self.target_of = lru_cache(1024)(lambda url: _as_given(url, guard.check_url(url)))
        self.connections = Connections(resolver=_GuardedResolver(guard, resolver), **connector_options)


class Client:
    def __init__(self, guard: Guard, resolver: AbstractResolver | None = None, **connector_options: Any) -> None:
        self._guard = guard
        # The threaded resolver has a few threads, and one partner's slow names would take them all.
        self._resolver = resolver or aiohttp.AsyncResolver()
        self._connector_options = connector_options
        self._lanes: dict[Guard, _Lane] = {}

    async def post(
        self, url: str, body: bytes, headers: Mapping[str, str], deadline: float, partner_id: UUID | None = None
    ) -> Reply:
        return await self.send("POST", url, body, {"Content-Type": "application/json", **headers}, deadline, partner_id)

    async def send(
        self,
        method: str,
        url: str,
        body: bytes | None,
        headers: Mapping[str, str],
        deadline: float,
        partner_id: UUID | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> Reply:
        """`deadline` is on the event loop's clock. Whatever the other end does, this returns."""
        if (guard := self._guard.of(partner_id)) not in self._lanes:
            self._lanes[guard] = _Lane(guard, self._resolver, self._connector_options)
        lane, reply = self._lanes[guard], Reply(deadline)
        reader = None
        try:
            path, usual = lane.target_of(url)
            sent = CIMultiDict(usual.headers)
            for name, value in headers.items():  # `update` would keep two names that differ in case
                sent[name] = value
            if body is not None or method != "GET":
                sent["Content-Length"] = str(len(body or b""))
            dialled = aiohttp.ClientRequest("GET", usual.url, ssl=tls) if tls else usual
            async with asyncio.timeout_at(deadline):
                connection = await lane.connections.connect(dialled, [], _NO_TIMEOUT)
                try:
                    if tls and reader_of(connection).asked_at is None:
                        await _until_accepted(connection)
                    reader = reader_of(connection)
                    await _exchange(connection, f"{method} {path} HTTP/1.1", sent, body or b"", reply)
                finally:
                    _drop(connection)
        except Unreadable as error:
            reply.error = str(error)
        except Refused as error:
            reply.refused, reply.error = True, str(error)
        except TimeoutError:
            reply.error = "timed out " + ("waiting for the reply" if reply.sent else "before anything was sent")
        except HttpProcessingError:
            reply.error = "the reply was not valid HTTP"
            if reply.status is None and reader is not None and reader.status:
                reply.status, reply.error = reader.status, "the reply's headers are too large, or not valid HTTP"
        except (aiohttp.ClientError, OSError, ValueError) as error:
            reply.error = describe(error)
            if reply.status is None and (reader is None or not reader.status) and is_refused_certificate(error):
                reply.sent, reply.error = False, f"the server refused the client certificate: {reply.error}"
        return reply

    async def close(self) -> None:
        for lane in self._lanes.values():
            await lane.connections.close()
        await self._resolver.close()


async def _exchange(connection: Connection, line: str, headers: CIMultiDict[str], body: bytes, reply: Reply) -> None:
    """Below aiohttp's session, which is costly, and sends some requests again when a connection breaks."""
    loop, reader = asyncio.get_running_loop(), reader_of(connection)
    writer = StreamWriter(reader, loop)
    await writer.write_headers(line, headers)  # which are only checked and kept, to leave with the body
    # A process that was frozen gets here before its timeout has had the chance to fire.
    if loop.time() >= reply.deadline:
        raise TimeoutError
    reply.sent = True
    reader.expect_reply()
    await writer.write(body, drain=False)
    head, content = await reader.read()
    while 100 <= head.code < 200 and head.code != 101:
        head, content = await reader.read()
    reply.status, reply.retry_after = head.code, _retry_after(head.headers.get("Retry-After"))
    reply.body = await read_body(head.headers, content)
    if connection.transport and not connection.transport.get_write_buffer_size():
        connection.release()


def _drop(connection: Connection) -> None:
    """Unless it was released. Merely to close it would go on handing its request to the kernel, after the deadline."""
    if connection.transport:
        connection.transport.abort()
    connection.close()


def _as_given(text: str, checked: URL) -> _Target:
    """The origin that the guard checked, with the path and query as they were written, which may be signed."""
    found = _TARGET.search(text)
    target = _NOT_IN_A_URL.sub(lambda character: quote(character[0]), found[1] if found else "")
    return _Target(f"/{target}", aiohttp.ClientRequest("GET", checked.origin(), headers=_USUAL_HEADERS))


def _retry_after(value: str | None) -> timedelta | None:
    if value is None:
        return None
    try:
        if value.isdecimal():
            seconds = float(value)
        else:
            when = parsedate_to_datetime(value)
            seconds = (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return None
    return timedelta(seconds=min(max(seconds, 0), LONGEST_RETRY_AFTER.total_seconds()))
