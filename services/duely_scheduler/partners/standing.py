"""Takes a partner's standing from the gateway. It changes no schedule: each reads the suspensions as it is advanced."""

from uuid import UUID

from duely_contracts.standing import PATH, Standing
from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router
from duely_scheduler.partners import closing

sql = load_sql(__file__, "standing")
router = new_router(PATH)


@router.put("/{id}", status_code=204)
async def put_standing(db: Db, id: UUID, standing: Standing) -> None:
    async with db.transaction() as tx:
        if await sql.put(tx, id=id, version=standing.version, closed_at=standing.closed_at):
            told = standing.suspensions
            await sql.put_suspensions(tx, id=id, sinces=[one.since for one in told], untils=[one.until for one in told])
            tx.wake(closing.SIGNAL)
