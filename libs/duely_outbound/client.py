"""One request under one deadline, never retried or redirected, whose result says whether it may have been sent."""

import asyncio
import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any
from urllib.parse import quote
from uuid import UUID

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection
from yarl import URL

from duely_outbound.connections import Connections, reader_of
from duely_outbound.guard import Guard, Refused
from duely_outbound.reply_body import Unreadable, read_body
from duely_outbound.reply_head import LONGEST_HEADER, MOST_HEADERS, HeadReader
from duely_outbound.tls import is_refused_certificate
from duely_platform.error_text import describe

# Some servers send a timestamp where seconds belong.
LONGEST_RETRY_AFTER = timedelta(days=1)
# Some servers send no ticket. A refusal that comes later than this may leave a call in doubt.
_JUDGING_SECONDS = 0.5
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


@dataclass(slots=True)
class _Call:
    reply: Reply
    has_own_tls: bool
    reader: HeadReader | None = None


_current: ContextVar[_Call] = ContextVar("call")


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


class _Connector(Connections):
    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        """Marks the request as sent, as this is the last step before it is written."""
        call = _current.get()
        if call.reply.sent:
            # aiohttp sends a GET, PUT or DELETE again when its connection breaks.
            raise aiohttp.ServerDisconnectedError
        connection = await super().connect(*args, **kwargs)
        if call.has_own_tls and reader_of(connection).asked_at is None:
            await _until_accepted(connection)
        # A process that was frozen gets here before its timeout has had the chance to fire.
        if asyncio.get_running_loop().time() >= call.reply.deadline:
            connection.close()
            raise TimeoutError
        call.reply.sent, call.reader = True, reader_of(connection)
        call.reader.expect_reply()
        return connection


async def _until_accepted(connection: Connection) -> None:
    """In TLS 1.3 a server judges the client's certificate after the handshake. A session ticket shows that it has."""
    tls = connection.transport and connection.transport.get_extra_info("ssl_object")
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_JUDGING_SECONDS):
                while tls and tls.version() == "TLSv1.3" and not connection.closed and not tls.session.has_ticket:  # noqa: ASYNC110
                    await asyncio.sleep(0.002)
        if connection.closed:
            raise ConnectionError(
                "the server ended the connection after the TLS handshake, as if it refused the certificate"
            )
    except BaseException:
        connection.close()
        raise


class _Lane:
    """All that is remembered under one guard. A kept connection or DNS answer is used without being judged again."""

    def __init__(self, guard: Guard, resolver: AbstractResolver, connector_options: Mapping[str, Any]) -> None:
        # What the guard says of a URL's text never changes. Its name is judged each time that it is dialled.
        self.target_of = lru_cache(1024)(lambda url: _as_given(url, guard.check_url(url)))
        self.session = aiohttp.ClientSession(
            connector=_Connector(resolver=_GuardedResolver(guard, resolver), **connector_options),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=LONGEST_HEADER,
            max_field_size=LONGEST_HEADER,
            max_headers=MOST_HEADERS,
            headers={"User-Agent": "Duely", "Accept-Encoding": "identity"},
            skip_auto_headers=("Content-Type",),
        )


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
        _current.set(call := _Call(reply, tls is not None))
        try:
            target = lane.target_of(url)
            async with (
                asyncio.timeout_at(deadline),
                lane.session.request(
                    method, target, data=body, headers=headers, allow_redirects=False, ssl=tls or True
                ) as response,
            ):
                reply.status = response.status
                reply.retry_after = _retry_after(response.headers.get("Retry-After"))
                reply.body = await read_body(response)
        except Unreadable as error:
            reply.error = str(error)
        except Refused as error:
            reply.refused, reply.error = True, str(error)
        except TimeoutError:
            reply.error = "timed out " + ("waiting for the reply" if reply.sent else "before anything was sent")
        except aiohttp.ClientResponseError:
            # The error's text would repeat the URL, whose query may contain a token.
            reply.error = "the reply was not valid HTTP"
            if call.reader is not None and call.reader.status:
                reply.status, reply.error = call.reader.status, "the reply's headers are too large, or not valid HTTP"
        except (aiohttp.ClientError, OSError, ValueError) as error:
            reply.error = describe(error)
            if reply.status is None and not (call.reader and call.reader.status) and is_refused_certificate(error):
                reply.sent, reply.error = False, f"the server refused the client certificate: {reply.error}"
        return reply

    async def close(self) -> None:
        for lane in self._lanes.values():
            await lane.session.close()
        await self._resolver.close()


def _as_given(text: str, checked: URL) -> URL:
    """The origin that the guard checked, with the path and query as they were written, which may be signed."""
    found = _TARGET.search(text)
    target = _NOT_IN_A_URL.sub(lambda character: quote(character[0]), found[1] if found else "")
    # The query goes in with the path, as yarl would drop a bare "?".
    return checked.origin().with_path(f"/{target}", encoded=True)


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
