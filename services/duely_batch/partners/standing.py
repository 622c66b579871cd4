"""Keeps what the gateway tells of a partner. The gateway never forwards to this route."""

from uuid import UUID

from duely_contracts.standing import PATH, Standing
from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router

sql = load_sql(__file__, "standing")

router = new_router(PATH)


@router.put("/{id}", status_code=204)
async def set_partner(db: Db, id: UUID, standing: Standing) -> None:
    async with db.transaction() as tx:
        if await sql.set_if_newer(tx, id=id, **standing.model_dump(include={"version", "suspended", "closed_at"})):
            for one in standing.suspensions:
                if one.until:
                    await sql.extend_holds(tx, id=id, since=one.since, until=one.until)
