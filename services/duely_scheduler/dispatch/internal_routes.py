"""What `duely tick` asks of the scheduler. The gateway never forwards to it."""

from fastapi import Depends

from duely_platform.http.routing import Db, new_router
from duely_platform.recovery.routes import OwnRecovery
from duely_scheduler.cycles import downtime
from duely_scheduler.dispatch import ticker
from duely_scheduler.dispatch.ticker import Tick
from duely_scheduler.recovery.waiting import UP_TO_DATE

router = new_router("/internal")


async def _note_tick(db: Db) -> None:
    """Also one that is then refused, since the timer has not been down."""
    await downtime.note_dispatch(db, None)


@router.post("/tick", dependencies=[Depends(_note_tick), UP_TO_DATE])
async def tick(db: Db, recovery: OwnRecovery) -> Tick:
    if not recovery.is_linked:  # Its cycles wait for the resume, or for the right Kafka.
        return Tick(dispatched=0, more=False)
    return await ticker.dispatch_all(db)
