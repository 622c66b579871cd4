"""Keeps what the gateway tells of a partner. The gateway never forwards to this route."""

from collections.abc import Collection
from uuid import UUID

from duely_batch.storage.object_keys import partner_of
from duely_contracts.standing import PATH, Standing
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router

sql = load_sql(__file__, "standing")

router = new_router(PATH)


async def in_good_standing(db: Database | Transaction, keys: Collection[str]) -> list[str]:
    """Of these keys under `input/`, those that are not a suspended partner's."""
    owners = {key: partner_of(key) for key in keys}
    suspended = await sql.suspended_among(db, ids=list(set(owners.values()))) if owners else ()
    return [key for key, owner in owners.items() if owner not in suspended]


@router.put("/{id}", status_code=204)
async def set_partner(db: Db, id: UUID, standing: Standing) -> None:
    async with db.transaction() as tx:
        if await sql.set_if_newer(tx, id=id, **standing.model_dump(include={"version", "suspended", "closed_at"})):
            for one in standing.suspensions:
                if one.until:
                    await sql.extend_holds(tx, id=id, since=one.since, until=one.until)
