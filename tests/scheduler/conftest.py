import pytest

from duely_bus.direct import DirectTransport
from duely_chassis.migrate import migrate
from duely_scheduler.app import build
from duely_scheduler.settings import SchedulerSettings


@pytest.fixture
async def db(database_url):
    secrets = {"internal_token": "token-of-the-test", "secret_key": "key-of-the-test"}
    settings = SchedulerSettings(database_url=database_url, runner_url="http://127.0.0.1", **secrets)
    service = build(settings, DirectTransport())
    await service.db.open()
    await migrate(service.db, service.migrations)
    yield service.db
    for close in [*service.closers, service.db.close]:
        await close()
