"""A bulk request whose rules take long to work out, or whose calendars are large."""

import gc
import time

from duely_contracts.identity import Identity
from duely_scheduler.cycles.timing import Timing
from duely_scheduler.schedules import bulk, creation
from duely_scheduler.schedules.models import NewSchedules
from tests.scheduler.stage import FAR_OFF, JOB, PARTNER


class OneJob:
    async def look_up(self, partner_id, name):
        return JOB


async def prepared(schedules):
    request = bulk.Bulk(NewSchedules(schedules=[{"job": "checkout", **FAR_OFF, **one} for one in schedules]), PARTNER)
    await request.find_jobs(OneJob(), Identity(PARTNER))
    return request


async def test_postgres_does_not_take_its_transaction_for_idle(db, monkeypatch):
    draft = creation.draft
    monkeypatch.setattr(creation, "draft", lambda *given: time.sleep(0.1) or draft(*given))
    monkeypatch.setattr(bulk, "_STRETCH_SECONDS", 0)
    request = await prepared([{}] * 25)
    async with db.transaction() as tx:
        await tx.call("execute", "SET LOCAL idle_in_transaction_session_timeout = '2s'")
        assert len((await request.apply(tx)).items) == 25


async def test_few_large_calendars_stay_in_memory(db):
    calendars = [{"dates": [f"{first + year}-02-17" for year in range(40)]} for first in range(3000, 3200)]
    request = await prepared([{"calendar": one} for one in calendars])
    async with db.transaction() as tx:
        await request.apply(tx)
    del request
    gc.collect()
    assert 0 < sum(type(one) is Timing and one.is_large for one in gc.get_objects()) <= 70
