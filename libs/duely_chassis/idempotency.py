"""`Idempotency-Key` on requests that create: the key commits with the resource."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Header, Request, Response
from pydantic import BaseModel

from duely_chassis.database import Database, Transaction
from duely_chassis.problems import invalid
from duely_chassis.routing import Db, encode, provided
from duely_chassis.sql import load_sql
from duely_chassis.vault import Vault

sql = load_sql(__file__, "idempotency")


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
        status = self.request.scope["route"].status_code or 200
        if self.key is None:
            async with self.db.transaction() as tx:
                return Response(encode(await create(tx)), status, media_type="application/json")
        target = f"{self.request.url.path}?{self.request.url.query}\n".encode()
        fingerprint = hashlib.sha256(target + (content or await self.request.body())).digest()
        async with self.db.transaction() as tx:
            # Waits for a concurrent request with the same key to commit or roll back.
            earlier = await sql.take_key(tx, owner=owner, key=self.key, fingerprint=fingerprint)
            if earlier["fingerprint"] != fingerprint:
                raise invalid("Idempotency-Key", "was used before for a different request")
            if earlier["reply"] is not None:
                reply = self.vault.open(earlier["reply"])
                return Response(reply, status, {"Idempotent-Replayed": "true"}, "application/json")
            reply = encode(await create(tx))
            # Sealed, because a creating reply may hold a secret.
            await sql.store_reply(tx, owner=owner, key=self.key, reply=self.vault.seal(reply))
        return Response(reply, status, media_type="application/json")


async def _creation(
    request: Request,
    db: Db,
    vault: Annotated[Vault, provided(Vault)],
    key: Annotated[
        str | None,
        Header(alias="Idempotency-Key", min_length=1, max_length=255, description="Makes the request safe to repeat."),
    ] = None,
) -> Creation:
    return Creation(request, db, vault, key)


Creating = Annotated[Creation, Depends(_creation)]
