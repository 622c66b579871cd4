"""A running Duely whose runner is put back to an earlier time. With no Kafka, it recalls nothing."""

import csv
import io
from collections import Counter
from threading import Lock
from time import sleep

from tests.support.processes import Up
from tests.support.runs import SHORT_TIMEOUT, at_rest, handler_job, start
from tests.support.shop import addresses, answer, charge, tell_the_truth
from tests.support.waiting import wait_for

TABLES = ("live_runs", "ended_runs", "history", "steps", "run_terms", "idempotency_keys")
CAUSE = "a restore may have forgotten a call"
MANY = 40


def back_up(duely):
    for table in TABLES:
        duely.query(f"CREATE TABLE public.{table} AS TABLE runner.{table}")


def restore(duely):
    duely.process.kill()
    for table in TABLES:
        duely.query(f"TRUNCATE runner.{table}")
    for table in ("live_runs", "ended_runs", "idempotency_keys"):
        duely.query(f"INSERT INTO runner.{table} TABLE public.{table}")
    duely.process.env["DUELY_RESTORED"] = "once"
    duely.process.start().ready()


def runs_in_doubt(duely):
    return duely.admin.read("/v1/admin/recovery")["runs_in_doubt"]


def resume(duely):
    wait_for(lambda: duely.admin.post("/v1/admin/recovery/resume", json={}).is_success)


class Counted:
    """A check that notes how many of its kind are at work at once."""

    def __init__(self):
        self.now, self.most, self._lock = 0, 0, Lock()

    def __call__(self, shop, call):
        with self._lock:
            self.now += call.json.get("job") == "checked"
            self.most = max(self.most, self.now)
        sleep(0.01)
        with self._lock:
            self.now -= call.json.get("job") == "checked"
        tell_the_truth(shop, call)


def test_nothing_is_charged_twice_or_lost(tmp_path, database_url, shop):
    with Up(tmp_path, database_url, DUELY_HANDLERS="tests.support.handlers") as duely:
        api, usual = duely.partner(handlers=["*"]), {"paused": True, "timeout": SHORT_TIMEOUT}
        shop.checks = [counted := Counted()]
        shop.job(api, name="checked", check=True, max_attempts=1, concurrency=3, **usual)
        shop.job(api, name="unchecked", on_doubt="fail", **usual)
        for name in ("once-checked", "plain"):
            handler_job(api, name, name=name, **usual)
        shop.job(api, name="refused", check=True, timeout=SHORT_TIMEOUT)
        shop.script = [answer(400), charge]
        failed = at_rest(api, start(api, "refused"))["id"]
        shop.script = [charge]
        jobs = ["checked"] * MANY + ["unchecked", "once-checked", "plain"] * 2
        runs = {api.create("/v1/runs", job=job, payload=addresses(shop))["id"]: job for job in jobs}
        back_up(duely)

        # Every second order is paid, and so are a retry and a new one-off run.
        paid, unpaid = list(runs)[::2], list(runs)[1::2]
        duely.query(f"UPDATE runner.live_runs SET ready_at = 'infinity' WHERE id::text = ANY('{{{','.join(unpaid)}}}')")
        for job in set(jobs):
            api.call("POST", f"/v1/jobs/{job}/resume")
        api.call("POST", f"/v1/runs/{failed}/retry")
        keyed = {"json": {"job": "refused"}, "headers": {"Idempotency-Key": "order-1"}}
        lost = api.post("/v1/runs", **keyed).json()["id"]
        wait_for(lambda: set(shop.ledger) == {*paid, failed, lost})
        restore(duely)

        assert "Its operator has to resume it" in api.read(f"/v1/runs/{paid[0]}")["waiting_for"]
        assert runs_in_doubt(duely) == len(runs)
        cancelled = [api.call("POST", f"/v1/runs/{id_}/cancel")["id"] for id_ in (paid[1], unpaid[1])]
        assert api.post("/v1/runs", **keyed).json()["id"] == lost
        new = api.create("/v1/runs", job="unchecked")["id"]
        assert (len(shop.ledger), shop.asked) == (len(paid) + 2, [])
        resume(duely)
        api.call("POST", f"/v1/runs/{failed}/retry")

        in_review = {id_ for id_, job in runs.items() if job in ("unchecked", "plain")}
        ends = {id_: at_rest(api, f"/v1/runs/{id_}")["state"] for id_ in (*runs, failed, lost, new)}
        others = dict.fromkeys(in_review, "needs_review") | {cancelled[1]: "cancelled"}
        assert {id_: state for id_, state in ends.items() if state != "done"} == others
        assert (counted.most, runs_in_doubt(duely)) == (3, len(in_review))

        export = api.get("/v1/runs", params={"state": "needs_review", "cause": CAUSE, "format": "csv"})
        rows = list(csv.DictReader(io.StringIO(export.content.decode("utf-8-sig"))))
        assert {row["id"] for row in rows} == in_review
        verdicts = {True: {"outcome": "applied"}, False: {"outcome": "not_applied", "retry": True}}
        items = [{"id": row["id"], "attempt": int(row["attempt"]), **verdicts[row["id"] in paid]} for row in rows]
        assert {item["status"] for item in api.call("POST", "/v1/runs/resolve", {"items": items})["items"]} == {200}
        for id_ in in_review:
            api.until(f"/v1/runs/{id_}", "done")
        assert Counter(shop.ledger) == dict.fromkeys(ends.keys() - {cancelled[1]}, 1)
        assert runs_in_doubt(duely) == 0
