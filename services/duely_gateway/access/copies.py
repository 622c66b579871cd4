"""The copy of a partner that each service keeps for the gateway. It holds no key, and nothing that could make one."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from duely_contracts.standing import Standing
from duely_gateway.access.partners import standing_of
from duely_gateway.access.store import StoredPartner, sql
from duely_platform.db.database import Database

MOST_REVOKED = 1000


class PartnerCopy(BaseModel):
    standing: Standing
    created_at: datetime
    name: str = "closed partner"
    requests_per_second: int | None = None
    revoked_keys: list[UUID] = []


async def copy_of(db: Database, row: StoredPartner) -> PartnerCopy:
    if row.closed_at:
        # It outlasts retention, so it says nothing else.
        closure = Standing(version=row.version, suspended=True, handlers=[], closed_at=row.closed_at)
        return PartnerCopy(standing=closure, created_at=row.created_at)
    return PartnerCopy(
        standing=standing_of(row),
        created_at=row.created_at,
        name=row.name,
        requests_per_second=row.requests_per_second,
        revoked_keys=await sql.latest_revoked(db, partner_id=row.id, limit=MOST_REVOKED),
    )
