"""`Idempotency-Key` on requests that create: the key commits with the resource."""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

import msgspec
from fastapi import Depends, Header, Request, Response
from msgspec import Struct
from pydantic import BaseModel

from duely_platform.db.database import Database, Transaction
from duely_platform.db.dry_run import current_dry_run
from duely_platform.db.sql import load_sql
from duely_platform.http.etags import etag_header
from duely_platform.http.headers import PARTNER_HEADER
from duely_platform.http.problems import KEY_REUSED, Problem
from duely_platform.http.routing import Db, OwnVault, respond
from duely_platform.secrets.vault import SealedWithAnotherKey, Vault

sql = load_sql(__file__, "idempotency")


class _StoredKey(Struct):
    fingerprint: bytes
    reply: bytes | None


class _Tagged(Struct):
    etag: str | None = None


_take_key = sql.one_row("take_key", _StoredKey)


class Replay(Problem):
    """Ends a request with the reply that it was given before."""

    def __init__(self, response: Response) -> None:
        super().__init__(response.status_code, "replayed")
        self.response = response


async def answer_replay(request: Request, replay: Exception) -> Response:
    assert isinstance(replay, Replay)
    return replay.response


@dataclass
class Creation:
    request: Request
    db: Database
    vault: Vault
    key: str | None

    async def once(
        self, owner: UUID, create: Callable[[Transaction], Awaitable[BaseModel]], content: bytes | None = None
    ) -> Response:
        """Run `create` in a transaction, or repeat its reply if this key has run it before.

        `content` stands for a body that was streamed, and so cannot be read again: pass its digest.
        """
        status = self._status()
        if self.key is None:
            async with self.db.transaction() as tx:
                return respond(await create(tx), status)
        fingerprint = await self.fingerprint(content)
        async with self.db.transaction() as tx:
            # Waits for a concurrent request with the same key to commit or roll back.
            earlier = await _take_key(tx, owner=owner, key=self.key, fingerprint=fingerprint)
            if earlier.fingerprint != fingerprint:
                raise Problem(422, "Idempotency-Key: was used before for a different request", type=KEY_REUSED)
            if earlier.reply is not None:
                return self._replayed(earlier.reply)
            response = respond(await create(tx), status)
            # Sealed, because a creating reply may hold a secret.
            await sql.store_reply(tx, owner=owner, key=self.key, reply=self.vault.seal(bytes(response.body)))
        return response

    async def replay_if_done(self, owner: UUID) -> None:
        if sealed := await sql.find_reply(self.db, owner=owner, key=self.key, fingerprint=await self.fingerprint()):
            raise Replay(self._replayed(sealed))

    async def fingerprint(self, content: bytes | None = None) -> bytes:
        target = f"{self.request.url.path}?{self.request.url.query}\n".encode()
        return hashlib.sha256(target + (content or await self.request.body())).digest()

    def _status(self) -> int:
        return self.request.scope["route"].status_code or 200

    def _replayed(self, sealed: bytes) -> Response:
        if not sealed:
            raise Problem(409, "Idempotency-Key: this request has taken effect, but its reply was lost in a restore")
        try:
            reply = self.vault.open(sealed)
        except SealedWithAnotherKey as error:
            detail = f"Idempotency-Key: this request has taken effect, but its reply cannot be repeated: {error}"
            raise Problem(409, detail) from None
        headers = {"Idempotent-Replayed": "true"}
        with suppress(msgspec.DecodeError):
            headers |= etag_header(msgspec.json.decode(reply, type=_Tagged).etag)
        return Response(reply, self._status(), headers, "application/json")


async def _creation(
    request: Request,
    db: Db,
    vault: OwnVault,
    key: Annotated[
        str | None,
        Header(alias="Idempotency-Key", min_length=1, max_length=255, description="Makes the request safe to repeat."),
    ] = None,
) -> Creation:
    key = None if current_dry_run.get() else key
    creation = Creation(request, db, vault, key)
    # Before the endpoint's own checks, which may fail by now: what it names is gone, or another service is away.
    if key and request.scope["route"].body_field and PARTNER_HEADER in request.headers:
        await creation.replay_if_done(UUID(request.headers[PARTNER_HEADER]))
    return creation


Creating = Annotated[Creation, Depends(_creation)]
