"""The services behind the gateway, and the connections to them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from duely_chassis.identity import TOKEN_HEADER

_CONNECT_SECONDS = 2
# For each read. Longer than a service lets a statement take.
_READ_SECONDS = 60
# Shorter than the services keep an idle connection.
_IDLE_SECONDS = 15


def _transport(connector: aiohttp.TCPConnector) -> AiohttpTransport:
    session = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar(), trust_env=False)
    # The session's own TLS settings apply, and do verify; `verify` would only load certificates that go unused.
    return AiohttpTransport(client=session, verify=False, trust_env=False)


class Upstream:
    """One service. It is called on the bare transport, which knows no redirects, cookies or proxies.

    A service may close a kept connection just as it is reused, and nobody can then tell whether the request
    arrived. So only reads, which can be repeated, use kept connections.
    """

    def __init__(self, name: str, url: str, token: str, resources: tuple[str, ...]) -> None:
        self.name = name
        self.prefixes = (*(f"/v1/{resource}" for resource in resources), f"/v1/admin/{name}/dead-letters")
        self._url = url
        self._token = token
        # No limit: slow uploads must not leave other partners waiting for a connection.
        self._kept = _transport(aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS))
        self._fresh = _transport(aiohttp.TCPConnector(limit=0, force_close=True))

    def owns(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{prefix}/") for prefix in self.prefixes)

    async def send(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str] | None = None,
        body: bytes | AsyncIterator[bytes] = b"",
    ) -> httpx.Response:
        """Returns when the reply's headers have come. The caller reads or closes it."""
        request = httpx.Request(
            method,
            self._url + target,
            headers=httpx.Headers({**(headers or {}), TOKEN_HEADER: self._token}, encoding="utf-8"),
            content=body,
            extensions={"timeout": {"connect": _CONNECT_SECONDS, "read": _READ_SECONDS}},
        )
        if not isinstance(body, bytes):
            # A service that refused a file early and then hung up would lose its reply in the reset.
            request.headers["connection"] = "keep-alive"
        elif method in ("GET", "HEAD"):
            with suppress(httpx.ConnectError):
                return await self._kept.handle_async_request(request)
        return await self._fresh.handle_async_request(request)

    async def close(self) -> None:
        await self._kept.aclose()
        await self._fresh.aclose()


# The transport passes on what it has no httpx name for, such as a reply that is not HTTP.
NO_ANSWER = (httpx.HTTPError, aiohttp.ClientError, TimeoutError)


def never_sent(error: Exception) -> bool:
    return isinstance(error.__cause__, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
