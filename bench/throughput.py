"""Bursts, files and bulk creation. Each workload checks its work, and returns how many it did in a second."""

import json
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any
from uuid import uuid4
from zoneinfo import available_timezones

from bench.costs import metered
from bench.receiver import receiving
from bench.stage import Stage, expect, instant, sleep_until, wait_until_all
from duely_recurrence import find_zone

ZONES = ("UTC", "Europe/London", "America/New_York", "Asia/Tokyo")
EVERY_ZONE = sorted(name for name in available_timezones() if name.startswith(("America/", "Asia/", "Europe/")))
WIDE = 20  # schedules for each partner


class Overran(Exception):
    """Storing a burst's schedules ran into their due time."""


def _daily_at(due: int, _: int = 0) -> dict[str, Any]:
    at = datetime.fromtimestamp(due, UTC)
    return {"recurrence": {"cron": f"{at.second} {at.minute} {at.hour} * * *"}}


def _own_rule(due: int, n: int) -> dict[str, Any]:
    """No two of the first 10,000 have the same rule, and they go round some 300 zones."""
    zone = EVERY_ZONE[n % len(EVERY_ZONE)]
    at = datetime.fromtimestamp(due, find_zone(zone))
    first, second = (at.day + n % 13) % 28 + 1, (at.day + 13 + n // 13 % 14) % 28 + 1
    months = f"{at.month},{(at.month + n // 182 % 11) % 12 + 1},{(at.month + n // 2002 % 11) % 12 + 1}"
    rule = f"{at.second} {at.minute} {at.hour} {at.day},{first},{second} {months} *"
    return {"recurrence": {"cron": rule}, "timezone": zone, "start_at": instant(due - 60)}


def _fire(
    stage: Stage,
    job: str,
    total: int,
    then: Callable[[], None] = lambda: None,
    timing: Callable[[int, int], dict[str, Any]] = _daily_at,
) -> tuple[int, float]:
    """The due time of `total` schedules, and when the last of their runs finished. `then` waits for more."""
    due = int(time.time() + stage.lead(total)) + 1
    stage.create(job, total, partial(timing, due))
    if time.time() > due:
        in_time = (
            f"SELECT count(*) FROM scheduler.schedules WHERE job_id = '{job}' AND created_at < to_timestamp({due})"
        )
        wait_until_all(lambda: stage.over_runs(job, "count(finished_at)"), stage.duely.query(in_time))
        raise Overran
    sleep_until(due - 0.2)
    with metered(stage, total):
        stage.wait_for_runs(job, total)
        then()
    expect("schedules run", stage.over_runs(job, "count(DISTINCT schedule_id)", f"due_at = to_timestamp({due})"), total)
    return due, stage.over_runs(job, "max(finished_at)").timestamp()


def _again_if_overrun(workload: Callable[[Stage, int], float]) -> Callable[[Stage, int], float]:
    def run(stage: Stage, total: int) -> float:
        try:
            return workload(stage, total)
        except Overran:
            stage.creation_rate /= 2
            return workload(stage, total)

    return run


@_again_if_overrun
def burst(stage: Stage, total: int) -> float:
    due, finished = _fire(stage, stage.job(), total)
    return total / (finished - due)


def large_burst(stage: Stage, total: int) -> float:
    """It is cleared up after, or autovacuum would slow whatever is measured next."""
    rate = burst(stage, total)
    stage.duely.query("VACUUM")
    return rate


@_again_if_overrun
def own_rules_burst(stage: Stage, total: int) -> float:
    due, finished = _fire(stage, job := stage.job(), total, timing=_own_rule)
    rules = "count(DISTINCT plan::json #>> '{phases,0,timing,rule}')"
    expect("rules", stage.duely.query(f"SELECT {rules} FROM scheduler.schedules WHERE job_id = '{job}'"), total)
    return total / (finished - due)


@_again_if_overrun
def http_burst(stage: Stage, total: int) -> float:
    """Until every run is stored as done and the receiver has every `run.done`."""
    with receiving() as heard:
        job = stage.job(http={"url": f"{heard.url}/call"})
        hook = stage.api.create(
            "/v1/subscriptions", events=["run.done"], job=job, webhook={"url": f"{heard.url}/event"}
        )
        try:
            due, finished = _fire(stage, job, total, lambda: wait_until_all(lambda: len(heard.events), total))
        finally:
            stage.api.call("DELETE", f"/v1/subscriptions/{hook['id']}")
    expect("calls", len(heard.calls), total)
    expect("runs with only a call or only an event", len(set(heard.calls) ^ heard.events), 0)
    return total / (max(finished, heard.last_event_at) - due)


def wide_burst(stage: Stage, total: int) -> float:
    """The burst spread thinly: each partner has one job with a few schedules."""
    partners = [stage.duely.admin.create("/v1/admin/partners", name=str(uuid4())) for _ in range(total // WIDE or 1)]
    due = int(time.time() + stage.lead(total) + len(partners) / 30) + 1
    schedule = {"job": "wide", **_daily_at(due)}
    for partner in partners:
        post = partial(stage.api.post, headers={"Authorization": f"Bearer {partner['api_key']}"})
        post("/v1/jobs", json={"name": "wide", "handler": "noop"}).raise_for_status()
        post("/v1/schedules/bulk", json={"schedules": [schedule] * WIDE}).raise_for_status()
    total = WIDE * len(partners)
    stage.stored += total
    expect("the schedules were stored before they were due", time.time() < due, True)
    done = f"FROM runner.runs WHERE due_at = to_timestamp({due}) AND state = 'done'"
    sleep_until(due - 0.2)
    with metered(stage, total):
        wait_until_all(lambda: stage.duely.query(f"SELECT count(*) {done}"), total)
    expect("schedules run", stage.duely.query(f"SELECT count(DISTINCT schedule_id) {done}"), total)
    return total / (stage.duely.query(f"SELECT max(finished_at) {done}").timestamp() - due)


def file(stage: Stage, total: int, per_call: int = 1, **options: str) -> float:
    """From encoding the upload until the batch is stored as done, plus downloading and decoding its summary."""
    job = stage.job(handler="echo", records_per_call=per_call)
    params = {"job": job, **options}
    records = [{"itemNo": f"I{n:07}", "price": n + 0.5} for n in range(total)]

    def progress() -> int:
        batch.update(stage.api.read(path))
        expect("the batch's error", batch["error"], None)
        return total + 1 if batch["finished_at"] else batch["counts"]["succeeded"]

    with metered(stage, total):
        start = time.time()
        content = json.dumps({"records": records}).encode()
        batch = stage.api.post("/v1/batches", params=params, content=content).raise_for_status().json()
        path = f"/v1/batches/{batch['id']}"
        wait_until_all(progress, total + 1)
        asked = time.time()
        summary = stage.api.get(f"{path}/summary").raise_for_status().json()
        seconds = datetime.fromisoformat(batch["finished_at"]).timestamp() - start + time.time() - asked
    answered = [(line["request"], line["response"].get("result")) for line in summary["records"]]
    expect("the summary has every record, in order, with its result", answered == [(one, one) for one in records], True)
    expect("records run", stage.over_runs(job, "sum(coalesce(record_count, 1))"), total)
    return total / seconds


def creation(stage: Stage, total: int) -> float:
    """Yearly schedules with over a thousand different rules, none of them due within two months."""
    month = (datetime.now(UTC).month + 5) % 12 + 1

    def timing(n: int) -> dict[str, Any]:
        return {"recurrence": {"cron": f"{n % 60} {n % 23} {n % 28 + 1} {month} *"}, "timezone": ZONES[n % 4]}

    job = stage.job()
    with metered(stage, total):
        seconds = stage.create(job, total, timing)
    expect("schedules", stage.duely.query(f"SELECT count(*) FROM scheduler.schedules WHERE job_id = '{job}'"), total)
    return total / seconds
