"""Tells each service of a partner's suspension, grants and closure, and leaves it a copy of the partner.

A change commits in the gateway first, under a new version, and is untold to a service until that has acknowledged the
version. A service ignores an older version, so pushes may race or repeat. A loop retries the pushes that failed.
"""

import asyncio
from collections.abc import Sequence

from pydantic import BaseModel

from duely_contracts.standing import PATH
from duely_gateway.access import store
from duely_gateway.access.copies import copy_of
from duely_gateway.access.partners import SIGNAL, standing_of
from duely_gateway.access.store import StoredPartner
from duely_gateway.proxy.upstream import NO_ANSWER, Upstream
from duely_platform.db.database import Database
from duely_platform.recovery import partner_copies
from duely_platform.work.loops import Loop

_CALL_SECONDS = 5
_POLL_SECONDS = 1.0
_PARTNERS_A_PASS = 100


class PartnerSync:
    def __init__(self, db: Database, services: Sequence[Upstream]) -> None:
        self._db = db
        self._services = services
        # The services whose copies have been read. Until then, `untold` is evidence of which side changed a partner.
        self.compared: set[str] = set()
        self.loop = Loop("gateway.partner_sync", self.catch_up, db.signal(SIGNAL))

    async def push(self, partner: StoredPartner) -> list[str]:
        """Returns the services that did not answer. The others have this version of the partner, or a later one."""
        return await self._tell({service: [partner] for service in self._services})

    async def catch_up(self) -> float:
        names = [service.name for service in self._services if service.name in self.compared]
        untold = await store.untold_partners(self._db, services=names, limit=_PARTNERS_A_PASS)
        silent = await self._tell({one: [row for row in untold if row.service == one.name] for one in self._services})
        if any(row.service not in silent for row in untold):
            return 0
        if silent:
            raise ConnectionError(f"these services have not been told of a partner's change: {', '.join(silent)}")
        return _POLL_SECONDS

    async def _tell(self, news: dict[Upstream, list[StoredPartner]]) -> list[str]:
        told = await asyncio.gather(*(self._tell_one(service, own) for service, own in news.items()))
        return [service.name for service, is_told in zip(news, told, strict=True) if not is_told]

    async def _tell_one(self, service: Upstream, partners: list[StoredPartner]) -> bool:
        for partner in partners:
            if await put(service, f"{PATH}/{partner.id}", standing_of(partner)) != 204:
                return False
            # Second, so that a service which has the latest copy is known to have the latest standing.
            content = (await copy_of(self._db, partner)).model_dump_json()
            copy = partner_copies.NewCopy(version=partner.version, content=content)
            # A service that has not been upgraded yet keeps none.
            if await put(service, f"{partner_copies.PATH}/{partner.id}", copy) not in (204, 404):
                return False
            await store.sql.mark_told(self._db, service=service.name, id=partner.id, version=partner.version)
        return True


async def put(service: Upstream, path: str, body: BaseModel) -> int | None:
    headers = {"content-type": "application/json"}
    try:
        async with asyncio.timeout(_CALL_SECONDS):
            reply = await service.send("PUT", path, headers, body.model_dump_json().encode())
            reply.close()
    except NO_ANSWER:
        return None
    return reply.status
