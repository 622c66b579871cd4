"""The ticker and `duely tick`: in real scheduler processes on Kafka, and then a call at a time."""

import asyncio
import json
import math
import re
import subprocess
from datetime import UTC, datetime

import httpx
import pytest

from duely_scheduler.cycles.store import PASS_STEPS
from duely_scheduler.dispatch import ticker
from tests.scheduler.stage import DAILY, SECOND, copy, make
from tests.support.messages import read_topics
from tests.support.processes import DUELY, Cluster
from tests.support.waiting import wait_for

SERVICES = ("runner", "scheduler", "gateway")


def dispatched_by(process):
    metrics = httpx.get(f"{process.url}/metrics", trust_env=False, timeout=60).text
    return float(re.search(r"^duely_occurrences_dispatched_total (\S+)", metrics, re.MULTILINE)[1])


@pytest.mark.long
def test_three_schedulers_produce_each_due_time_once_and_never_early(tmp_path, database_url, kafka):
    cluster = Cluster(tmp_path, database_url, kafka, SERVICES)
    schedulers = [cluster["scheduler"], cluster.replica("scheduler"), cluster.replica("scheduler")]
    with cluster:
        api = cluster.partner()
        api.create("/v1/jobs", name="order", handler="noop")
        rules = [{"every": "PT1S"}, {"cron": "* * * * * *"}] * 20
        made = [api.create("/v1/schedules", job="order", recurrence=rule) for rule in rules]
        wait_for(lambda: sum(counts := [*map(dispatched_by, schedulers)]) > 250 and sorted(counts)[1] > 0)
        end = datetime.now(UTC)
        wait_for(lambda: all(datetime.fromisoformat(one["next_at"]) > end for one in api.items("/v1/schedules")))
        for schedule in made:
            api.call("DELETE", f"/v1/schedules/{schedule['id']}")
        wait_for(lambda: not cluster.query("SELECT count(*) FROM scheduler.outbox"))

    records = asyncio.run(read_topics(kafka, f"{cluster.prefix}activations"))
    messages = [(json.loads(record.value), record.timestamp / 1000) for record in records]
    for schedule in made:
        *runs, (last, _) = [(body, at) for body, at in messages if body["schedule_id"] == schedule["id"]]
        times = [datetime.fromisoformat(body["due_at"]) for body, _ in runs]
        assert times == [datetime.fromisoformat(schedule["next_at"]) + n * SECOND for n in range(len(times))]
        assert times[-1] > end - SECOND
        assert all(sent_at >= due.timestamp() for due, (_, sent_at) in zip(times, runs, strict=True))
        assert last["type"] == "cancel"


@pytest.mark.long
def test_tick_alone_dispatches_what_is_due(tmp_path, database_url, kafka, receiver):
    with Cluster(tmp_path, database_url, kafka, SERVICES, DUELY_TICKER="false") as cluster:
        api = cluster.partner()
        api.create("/v1/jobs", name="order", http={"url": receiver.url("/order")})
        due = [api.create("/v1/schedules", job="order", recurrence={"at": "2020-01-01"})["id"] for _ in range(3)]
        api.create("/v1/schedules", job="order", recurrence={"at": "2090-01-01"})

        def tick():
            return subprocess.run([DUELY, "tick"], env=cluster.env, capture_output=True, text=True, check=True).stdout

        assert [tick(), tick()] == ["dispatched 3\n", "dispatched 0\n"]
        wait_for(lambda: len(api.items("/v1/runs", state="done")) == 3)
        assert sorted(call.json["schedule_id"] for call in receiver.calls) == sorted(due)


async def test_a_tick_that_runs_out_of_time_says_that_there_is_more(db):
    await make(db, DAILY, "2020-01-01", now=datetime(2020, 1, 1, tzinfo=UTC), max_runs=1)
    await copy(db, PASS_STEPS)
    assert dict(await ticker.dispatch_all(db, seconds=0)) == {"dispatched": PASS_STEPS, "more": True}
    assert dict(await ticker.dispatch_all(db, seconds=math.inf)) == {"dispatched": 1, "more": False}


async def test_the_ticker_waits_for_the_next_due_time_and_at_most_a_second(db, monkeypatch):
    assert await ticker.dispatch_or_wait(db) == 1
    await make(db, DAILY)
    assert await ticker.dispatch_or_wait(db) == 1

    # On a scale at which a stalled machine cannot let the time come due.
    monkeypatch.setattr(ticker, "_LONGEST_WAIT_SECONDS", 3600)
    await db.call("execute", "UPDATE schedules SET wake_at = now() + interval '600 s'")
    wait = await ticker.dispatch_or_wait(db)
    left = await db.call("fetchval", "SELECT wake_at - now() FROM schedules")
    assert left.total_seconds() <= wait < 600
