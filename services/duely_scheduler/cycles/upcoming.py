"""The cycles to come, as the API shows them."""

import asyncio
from collections.abc import Iterable, Sequence

from duely_platform.db.database import Transaction
from duely_platform.http.paging import PAGE_BYTES
from duely_scheduler.cycles import paused, payloads, store
from duely_scheduler.cycles.locked_schedule import LockedSchedule
from duely_scheduler.cycles.models import Upcoming
from duely_scheduler.cycles.plan import Cycle


async def first_of(schedule: LockedSchedule, cycles: Iterable[Cycle], most: int) -> tuple[list[Cycle], bool]:
    """Up to `most` of them, or fewer if their payloads are large, and whether there are more."""

    def take() -> tuple[list[Cycle], bool]:
        found: list[Cycle] = []
        size = 0
        for cycle in cycles:
            if len(found) == most or size >= PAGE_BYTES:
                return found, True
            found.append(cycle)
            size += cycle.own_bytes or len(payloads.of_cycle(schedule.row, schedule.plan, cycle))
        return found, False

    return await asyncio.to_thread(take)


async def shown(tx: Transaction, schedule: LockedSchedule, cycles: Sequence[Cycle]) -> list[Upcoming]:
    row = schedule.row
    own = await store.own_payloads(tx, [(row.id, cycle.name) for cycle in cycles if cycle.own_bytes])
    return [
        Upcoming(
            cycle=cycle.name,
            nominal_at=cycle.nominal_at,
            due_at=cycle.due_at,
            local_date=cycle.local_date,
            overridden=cycle.overridden,
            skip=cycle.skip,
            moved=cycle.moved,
            own_payload=cycle.own_bytes > 0,
            paused=paused.covers(schedule, cycle.due_at),
            payload=own.get((row.id, cycle.name)) or payloads.of_cycle(row, schedule.plan, cycle),
        )
        for cycle in cycles
    ]
