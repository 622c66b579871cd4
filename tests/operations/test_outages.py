"""What the API and the calls in flight do while Kafka or Postgres is away."""

import asyncio
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.chaos.database import FaultyPostgres
from tests.support.kafka import LocalKafka
from tests.support.processes import Up
from tests.support.runs import at_rest, start
from tests.support.shop import charge
from tests.support.waiting import wait_for


def gauge(duely, name):
    lines = [line for line in duely.admin.get("/metrics").text.splitlines() if line.startswith(name)]
    assert lines, f"there is no {name}"
    return sum(float(line.split()[-1]) for line in lines)


@pytest.mark.long
def test_with_kafka_down_the_api_takes_work_and_it_drains_afterwards(tmp_path, database_url, shop, receiver):
    with (
        LocalKafka(tmp_path) as kafka,
        Up(tmp_path / "up", database_url, DUELY_KAFKA_BOOTSTRAP=kafka.bootstrap) as duely,
    ):
        api = duely.partner()
        shop.job(api)
        api.create("/v1/subscriptions", events=["run.done"], webhook={"url": receiver.url("/events")})
        wait_for(lambda: gauge(duely, "duely_consumer_lag{") == 0, 120)
        kafka.stop()
        schedule = api.create("/v1/schedules", job="checkout", recurrence={"every": 1}, max_runs=2)
        batch = api.call("POST", "/v1/batches", [1, 2, 3], job="checkout")
        assert at_rest(api, start(api))["state"] == "done"
        api.until(f"/v1/schedules/{schedule['id']}", "done")
        assert (len(shop.ledger), api.get("/readyz").status_code) == (1, 200)
        wait_for(lambda: gauge(duely, "duely_outbox_age_seconds{") > 0)

        kafka.start()
        api.until(f"/v1/batches/{batch['id']}", "done", timeout=120)
        wait_for(lambda: len({call.json["id"] for call in receiver.calls_to("/events")}) == 3, 120)
        assert len(shop.ledger) == len(set(shop.ledger)) == 6
        wait_for(lambda: gauge(duely, "duely_outbox_age_seconds{") + gauge(duely, "duely_consumer_lag{") == 0, 120)


async def test_with_postgres_down_the_api_says_503_and_calls_that_succeed_do_not_go_to_review(tmp_path, shop):
    loop, is_down = asyncio.get_running_loop(), threading.Event()
    shop.script = [lambda shop, call: is_down.wait(60) and charge(shop, call)]

    def story(postgres):
        # Longer than a failing loop ever pauses, so that the outcomes are back before the reaper is.
        with Up(tmp_path, postgres.url, DUELY_LEASE="4") as duely:
            api = duely.partner()
            shop.job(api, timeout=120)
            paths = [start(api) for _ in range(10)]
            wait_for(lambda: len(shop.calls) == 10)
            asyncio.run_coroutine_threadsafe(postgres.crash(), loop).result()
            is_down.set()
            for path in ("/v1/runs", "/v1/schedules", "/readyz"):
                reply = api.get(path)
                assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
            assert api.get("/healthz").status_code == 200
            # Ten failed passes take 4.5 s or more, by when the leases have run out.
            wait_for(lambda: gauge(duely, 'duely_loop_failures_total{loop="runner.runs.finish"') >= 10)
            asyncio.run_coroutine_threadsafe(postgres.start(), loop).result()
            duely.process.ready()
            assert [at_rest(api, path)["state"] for path in paths] == ["done"] * 10
            assert len(shop.ledger) == 10

    with TemporaryDirectory() as folder:
        async with FaultyPostgres(Path(folder)) as postgres:
            await asyncio.to_thread(story, postgres)
