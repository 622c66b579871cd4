"""One `duely serve` for each service, joined by Kafka."""

import pytest

from tests.support.processes import Cluster
from tests.support.story import assert_the_story_holds

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def cluster(postgres, kafka, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("five"), postgres.new_database(), kafka) as cluster:
        yield cluster
        assert [process.stop() for process in cluster.processes] == [0] * 5


async def test_the_demos_story_holds(cluster):
    await assert_the_story_holds(cluster.url, cluster.admin.key)


def test_while_the_runner_is_down_its_routes_are_a_503_and_the_rest_work(cluster):
    def create_schedule():
        body = {"job": "pay", "recurrence": {"at": "2090-01-01"}}
        return api.post("/v1/schedules", json=body, headers={"Idempotency-Key": "k"}).raise_for_status().json()

    api = cluster.partner()
    api.create("/v1/jobs", name="pay", handler="noop")
    schedule = create_schedule()
    cluster["runner"].kill()
    for path in ("/v1/jobs", "/v1/runs"):
        reply = api.get(path)
        assert (reply.status_code, reply.headers["content-type"]) == (503, "application/problem+json")
    for path in ("/v1/me", "/v1/schedules", "/v1/batches", "/v1/subscriptions", "/docs", "/openapi.json"):
        assert api.get(path).status_code == 200, path
    assert create_schedule() == schedule
    cluster["runner"].start().ready()
    assert api.read("/v1/jobs/pay")["name"] == "pay"
