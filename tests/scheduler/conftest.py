import math

import pytest

from tests.support.schema import migrated

pytest.register_assert_rewrite("tests.scheduler.any_rule", "tests.scheduler.beside_model", "tests.scheduler.random_use")


@pytest.fixture
async def db(database_url, monkeypatch):
    # Otherwise the machine's speed would decide how much a pass dispatches.
    monkeypatch.setattr("duely_scheduler.dispatch.passes._PASS_SECONDS", math.inf)
    async with migrated(database_url, "scheduler") as db:
        yield db


@pytest.fixture
def job(api):
    return api.create("/v1/jobs", name="checkout", handler="echo")
