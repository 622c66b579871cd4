"""One file meets a `kill -9` at every stage. A trigger stalls the service at the place where it is to die."""

import json
from contextlib import contextmanager

import pytest

from tests.batch.uploads import upload
from tests.support.processes import Cluster
from tests.support.shop import charge, charge_then, hang
from tests.support.waiting import wait_for

RECORDS = list(range(1500))
PER_CALL = 100
PLACES = {
    "intake": "INSERT ON batch.batches FOR EACH ROW",
    "scatter": "UPDATE ON batch.batches FOR EACH ROW WHEN (OLD.state = 'received' AND NEW.state = 'processing')",
    "results": "UPDATE ON batch.batches FOR EACH ROW WHEN (NEW.pending = 0 AND OLD.pending > 0)",
    "gather": "UPDATE ON batch.batches FOR EACH ROW WHEN (NEW.revision > OLD.revision)",
    "output": "UPDATE ON batch.drops FOR EACH ROW WHEN (NEW.writer = OLD.writer AND NEW.write_at > OLD.write_at)",
}
STALL = """
CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    WHILE NOT EXISTS (SELECT FROM public.passed WHERE place = TG_NAME) LOOP
        PERFORM set_config('application_name', 'stalled at ' || TG_NAME, true), pg_sleep(0.05);
    END LOOP;
    RETURN NEW;
END $$
"""
STALLED = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'stalled at {}'"


@contextmanager
def killed(*processes):
    for process in processes:
        process.kill()
    yield
    for process in processes:
        process.start()


def wait_until_stalled(cluster, place):
    wait_for(lambda: cluster.query(f"SELECT count(*) {STALLED.format(place)}"))


def kill_at(cluster, place, *services):
    wait_until_stalled(cluster, place)
    with killed(*(cluster[name] for name in services)):
        cluster.query(f"SELECT count(pg_terminate_backend(pid, 30000)) {STALLED.format(place)}")
        cluster.query(f"INSERT INTO passed VALUES ('{place}')")


@pytest.mark.long
def test_kills_at_every_stage_give_one_whole_summary_and_no_second_charge(tmp_path, database_url, kafka, shop):
    quick = {"DUELY_LEASE": "2", "DUELY_DROP_SWEEP": "PT0.1S", "DUELY_DROP_QUIET": "PT0.1S"}
    with Cluster(tmp_path, database_url, kafka, ("gateway", "runner", "batch"), **quick) as cluster:
        cluster.query("CREATE TABLE passed (place text)")
        cluster.query(STALL)
        for place, event in PLACES.items():
            cluster.query(f"CREATE TRIGGER {place} BEFORE {event} EXECUTE FUNCTION stall()")
        api = cluster.partner()
        shop.job(api, check=True, records_per_call=PER_CALL, timeout=600)
        shop.charge = lambda call: shop.ledger.append(call.json["run_id"]) or call.json["payload"]
        shop.checks = [lambda shop, call: call.reply(200, verdict(shop, call))]
        shop.script = [charge_then(hang), charge]
        file, output = (cluster.objects / side / api.id / "checkout/a.json" for side in ("input", "output"))
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(RECORDS))

        kill_at(cluster, "intake", "batch")
        kill_at(cluster, "scatter", "batch", "runner")
        wait_for(lambda: shop.ledger)
        with killed(cluster["runner"]):
            shop.script = [charge]
            # So that the checks need not wait out the timeout of the calls that died.
            cluster.query("UPDATE runner.live_runs SET deadline = now() WHERE deadline > now()")
        kill_at(cluster, "results", "batch")
        kill_at(cluster, "gather", "batch", "runner")
        wait_until_stalled(cluster, "output")
        assert not output.exists()
        kill_at(cluster, "output", "batch")

        cluster["batch"].ready()
        wait_for(output.exists)
        summary = json.loads(output.read_text())["records"]
        assert [(r["request"], r["response"]["result"]) for r in summary] == [(n, n) for n in RECORDS]
        assert sorted(n for call in shop.calls for n in call.json["payload"]) == RECORDS
        assert len(shop.ledger) == len(set(shop.ledger)) == len(RECORDS) // PER_CALL
        assert shop.asked
        [batch] = api.items("/v1/batches")
        assert (batch["state"], batch["revision"], batch["counts"]["succeeded"]) == ("done", 1, len(RECORDS))


HELD_PLACES = {
    "keys": "INSERT ON batch.record_keys FOR EACH ROW WHEN (NEW.index > 1000)",
    "marks": "UPDATE ON batch.chunks FOR EACH ROW WHEN (NEW.duplicates > OLD.duplicates)",
    "hold": "UPDATE ON batch.batches FOR EACH ROW WHEN (NEW.state = 'held' AND OLD.state <> 'held')",
    "release": "UPDATE ON batch.batches FOR EACH ROW WHEN (NEW.started AND NOT OLD.started)",
}


@pytest.mark.long
def test_kills_at_every_stage_of_held_files_that_overlap_pay_each_reference_once(tmp_path, database_url, kafka, shop):
    with Cluster(tmp_path, database_url, kafka, ("gateway", "runner", "batch"), DUELY_LEASE="2") as cluster:
        cluster.query("CREATE TABLE passed (place text)")
        cluster.query(STALL)
        for place, event in HELD_PLACES.items():
            cluster.query(f'CREATE TRIGGER "{place}" BEFORE {event} EXECUTE FUNCTION stall()')
        api = cluster.partner()
        shop.job(api, records_per_call=PER_CALL, files={"hold": "always", "unique_by": ["n"], "amount": "n"})
        shop.charge = lambda call: None
        files = [[{"n": n} for n in [*RECORDS, 7]], [{"n": n} for n in range(1000, 2000)]]
        paths = [upload(api, files[0], "checkout")]
        for place in ("keys", "marks", "hold"):
            kill_at(cluster, place, "batch")
        cluster["batch"].ready()
        paths.append(upload(api, files[1], "checkout"))
        assert [api.until(path, "held")["counts"]["duplicates"] for path in paths] == [1, 500]
        assert shop.calls == []

        for path in paths:
            api.call("POST", f"{path}/approve")
        kill_at(cluster, "release", "batch")
        cluster["batch"].ready()
        paid = [int(api.until(path, "done")["totals"][0]["succeeded"]) for path in paths]
        assert sorted(record["n"] for call in shop.calls for record in call.json["payload"]) == list(range(2000))
        assert sum(paid) == sum(range(2000))


def verdict(shop, call):
    for charged in shop.calls:
        if charged.json["run_id"] == call.json["run_id"] in shop.ledger:
            return {"outcome": "applied", "result": charged.json["payload"]}
    return {"outcome": "not_applied"}
