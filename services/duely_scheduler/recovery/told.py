"""A restored scheduler dispatches only once it has heard of the suspensions that it forgot."""

import asyncio

from duely_contracts.recovery import TOLD_PATH, Told
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql
from duely_platform.http.routing import Db, new_router
from duely_platform.recovery.findings import Finding

sql = load_sql(__file__, "told")
router = new_router(TOLD_PATH)

_LOOK_SECONDS = 0.1


@router.put("", status_code=204)
async def note_told(db: Db, told: Told) -> None:
    await sql.note(db, ids=told.ids)


async def wait_for_gateway(db: Database, finding: Finding) -> None:
    while not await sql.is_told(db, id=finding.id):  # noqa: ASYNC110 - another replica may take the request
        await asyncio.sleep(_LOOK_SECONDS)
