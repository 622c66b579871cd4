"""Merges the services' audit entries, newest first."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

import msgspec

from duely_gateway.proxy.upstream import NO_ANSWER, Upstream
from duely_platform.audit import entries
from duely_platform.audit.entries import ListedEntry, Wanted
from duely_platform.db.database import Database
from duely_platform.http.headers import PARTNER_HEADER
from duely_platform.http.problems import Problem, unavailable


def position(entry: ListedEntry) -> tuple[datetime, UUID]:
    return entry.at, entry.id


class AuditLog:
    def __init__(self, db: Database, services: Sequence[Upstream]) -> None:
        self._db = db
        self._services = services

    async def page(self, wanted: Wanted) -> tuple[list[ListedEntry], bool]:
        """With whether more follow. A 503 if any service is away, since a log with gaps would mislead."""
        pages = await asyncio.gather(entries.page(self._db, wanted), *(_ask(one, wanted) for one in self._services))
        merged = sorted((entry for page in pages for entry in page), key=position, reverse=True)
        # Past the end of one service's page, entries of it would be missing.
        ends = [position(page[-1]) for page in pages if page and page[-1].has_next]
        whole = [entry for entry in merged if not ends or position(entry) >= max(ends)]
        return whole[: wanted.limit], bool(ends) or len(whole) > wanted.limit


async def _ask(service: Upstream, wanted: Wanted) -> list[ListedEntry]:
    # As the partner, so that it waits in that partner's lane.
    headers = {"content-type": "application/json", PARTNER_HEADER: str(wanted.owner)}
    try:
        async with await service.send("POST", entries.PATH, headers, wanted.model_dump_json().encode()) as reply:
            if reply.status == 429:
                raise Problem(429, (await reply.json(content_type=None))["detail"], {"Retry-After": "1"})
            reply.raise_for_status()
            return msgspec.json.decode(await reply.read(), type=list[ListedEntry])
    except NO_ANSWER:
        detail = f"the {service.name} service, which keeps a part of the log, is not answering; try again shortly"
        raise unavailable(detail, nothing_changed=True) from None
