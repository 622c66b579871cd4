"""OAuth2 access tokens, by the client credentials grant. Each runner keeps its own, in memory."""

import asyncio
import re
import ssl
import time
from base64 import b64encode
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote_plus, urlencode
from uuid import UUID

import msgspec
from msgspec import Struct

from duely_outbound.client import Client, Reply
from duely_runner.requests.shape import OAuth2

_MOST_KEPT = 10_000
# If the server does not say. A 401 shows when that was too long.
_USUAL_SECONDS = 3600
_ERROR_CODE = re.compile(rb'"error"\s*:\s*"([a-z_]{1,40})"')


class NoToken(Exception):
    pass


class Credentials(NamedTuple):
    job_id: UUID
    partner_id: UUID
    oauth2: OAuth2
    client_secret: str
    tls: ssl.SSLContext | None


class _Granted(Struct):
    access_token: str
    expires_in: float | str | None = None


@dataclass
class _Kept:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    token: str | None = None
    fresh_until: float = 0
    # Servers must take the secret in a header, but some take it only in the body.
    in_body: bool = False


class Tokens:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._kept: dict[Credentials, _Kept] = {}

    async def get(self, credentials: Credentials, deadline: float, refused: str | None = None) -> str:
        """A token other than the `refused` one. Calls that want one at the same time share a request."""
        if len(self._kept) > _MOST_KEPT:
            self._kept.clear()
        kept = self._kept.get(credentials) or self._kept.setdefault(credentials, _Kept())
        try:
            async with asyncio.timeout_at(deadline), kept.lock:
                if kept.token in (None, refused) or time.monotonic() >= kept.fresh_until:
                    kept.token = None
                    await self._fetch(credentials, kept, deadline)
                assert kept.token
                return kept.token
        except TimeoutError:
            raise NoToken("the token URL did not answer in time") from None

    async def _fetch(self, credentials: Credentials, kept: _Kept, deadline: float) -> None:
        asked_at, reply = time.monotonic(), await self._ask(credentials, kept.in_body, deadline)
        if (
            reply.status in (400, 401)
            and (other := await self._ask(credentials, not kept.in_body, deadline)).status == 200
        ):
            reply, kept.in_body = other, not kept.in_body
        if reply.status != 200 or reply.error:
            # Not the reply's body, which may repeat the secret.
            code = f": {found[1].decode()}" if (found := _ERROR_CODE.search(reply.body)) else ""
            raise NoToken(reply.error or f"the token URL answered {reply.status}{code}")
        try:
            granted = msgspec.json.decode(reply.body.decode("utf-8-sig"), type=_Granted)
            seconds = float(granted.expires_in or _USUAL_SECONDS)
            if not re.fullmatch(r"[!-~]{1,16000}", granted.access_token):
                raise ValueError
        except (ValueError, RecursionError):
            raise NoToken("the token URL's reply has no usable access_token") from None
        kept.token, kept.fresh_until = granted.access_token, asked_at + max(seconds * 0.9, seconds - 60)

    async def _ask(self, credentials: Credentials, in_body: bool, deadline: float) -> Reply:
        oauth2, secret = credentials.oauth2, credentials.client_secret
        form = {"grant_type": "client_credentials"} | ({"scope": oauth2.scope} if oauth2.scope else {})
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
        if in_body:
            form |= {"client_id": oauth2.client_id, "client_secret": secret}
        else:
            pair = f"{quote_plus(oauth2.client_id)}:{quote_plus(secret)}"
            headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
        body, partner_id = urlencode(form).encode(), credentials.partner_id
        return await self._client.send("POST", oauth2.token_url, body, headers, deadline, partner_id, credentials.tls)
