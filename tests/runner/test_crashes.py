"""Runners that are killed, frozen and stopped, judged by the shop's ledger. Each `duely up` is one replica."""

import signal
import socket
import threading
import time

import asyncpg
import pytest

from tests.support.ports import free_port
from tests.support.processes import Api, Up
from tests.support.provider import Provider
from tests.support.receiver import Call
from tests.support.runs import at_rest, handler_job, hurried, start
from tests.support.shop import addresses, answer, charge, charge_then, hang
from tests.support.waiting import wait_for

# Makes a write wait for the test, when the run's job is named after it.
GATE = """
CREATE FUNCTION runner.gate() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    new_row jsonb := to_jsonb(NEW);
    point text := coalesce(new_row ->> 'name' || CASE WHEN new_row ->> 'finished_at' IS NULL THEN '-begins' ELSE '-ends' END, 'recording');
BEGIN
    IF EXISTS (SELECT FROM runner.runs JOIN runner.jobs ON jobs.id = job_id WHERE runs.id = coalesce(new_row ->> 'run_id', new_row ->> 'id')::uuid AND name = point) THEN
        -- Or Postgres would drop the write by itself, within a second of the kill.
        SET LOCAL client_connection_check_interval = 0;
        PERFORM pg_advisory_xact_lock_shared(1);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER gate AFTER INSERT OR UPDATE ON runner.steps FOR EACH ROW EXECUTE FUNCTION runner.gate();
CREATE TRIGGER gate AFTER UPDATE ON runner.live_runs FOR EACH ROW WHEN (OLD.state = 'started' AND NEW.state <> 'started') EXECUTE FUNCTION runner.gate();
CREATE TRIGGER gate AFTER UPDATE ON runner.ended_runs FOR EACH ROW WHEN (NEW.state IS NOT NULL) EXECUTE FUNCTION runner.gate();
SELECT pg_advisory_lock(1);
"""  # noqa: E501
AT_THE_GATE = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'"


@pytest.fixture
def settings():
    """A short lease, for the tests that wait for one to expire."""
    return {"DUELY_LEASE": "2"}


@pytest.fixture
def duely(tmp_path, database_url, receiver, settings):
    receiver.url("/carts", lambda call: call.reply(200, {"id": 7}))
    handlers = {"DUELY_HANDLERS": "tests.support.handlers", "SHOP_URL": receiver.url("")}
    with Up(tmp_path, database_url, **handlers, **settings) as up:
        yield up


@pytest.fixture
def api(duely):
    return duely.partner(handlers=["*"])


@pytest.fixture
async def gate(duely):
    connection = await asyncpg.connect(duely.database_url)
    await connection.execute(GATE)
    yield connection
    await connection.close()


def replica(duely):
    return duely.spawn(["up", "--data", str(duely.folder / "data")], free_port())


@pytest.mark.parametrize("check", [True, False])
async def test_a_kill_before_during_or_after_the_call_never_charges_twice(duely, api, shop, gate, check):
    first = {"unheard": hang, "charged": charge_then(hang), "recording": charge}
    shop.script = [lambda shop, call: first.get(call.json["job"], charge)(shop, call), charge]
    checked = {"reconcile_url": shop.check_url if check else None}
    # A server that never finishes the TLS handshake holds the runner just before its call.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        shop.job(
            api, name="unsent", http={"url": f"https://127.0.0.1:{silent.getsockname()[1]}", **checked}, timeout=600
        )
        for name in first:
            shop.job(api, name=name, check=check, timeout=600)
        paths = {name: start(api, name) for name in ("unsent", *first)}
        with silent.accept()[0]:
            api.call("PATCH", "/v1/jobs/unsent", {"http": {"url": shop.url, **checked}})
            wait_for(lambda: len(shop.calls) == 3 and duely.query(f"SELECT count(*) {AT_THE_GATE}"))
            duely.process.kill()
    await gate.execute("SELECT pg_advisory_unlock(1)")
    duely.process.start().ready()

    runs = {name: hurried(duely, api, path) for name, path in paths.items()}
    assert all("lease expired" in run["attempts"][0]["error"] for run in runs.values())
    assert {run["state"] for run in runs.values()} == {"done" if check else "needs_review"}
    charges = {name: shop.ledger.count(run["id"]) for name, run in runs.items()}
    assert charges == {"unsent": int(check), "unheard": int(check), "charged": 1, "recording": 1}


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.long
async def test_a_kill_at_each_write_of_the_standing_order_charges_once(duely, api, shop, receiver, gate, stored):
    points = ["prepare-begins", "prepare-ends", "checkout-begins", "checkout-ends", "recording"]
    paths = {point: start(api, handler_job(api, "standing-order", point, timeout=600)["name"]) for point in points}
    wait_for(lambda: duely.query(f"SELECT count(*) {AT_THE_GATE}") == len(points))
    duely.process.kill()
    if not stored:
        await gate.execute(f"SELECT pg_terminate_backend(pid, 30000) {AT_THE_GATE}")
    await gate.execute("SELECT pg_advisory_unlock(1)")
    duely.process.start().ready()

    seen = {}
    for point, path in paths.items():
        run = hurried(duely, api, path)
        carts = sum(call.json["run_id"] == run["id"] for call in receiver.calls_to("/carts"))
        seen[point] = (run["state"], carts, shop.ledger.count(run["id"]))
    expected = dict.fromkeys(points, ("done", 1, 1))
    if not stored:
        # Nothing showed yet that this handler uses steps; and a step that had not finished runs again.
        expected |= {"prepare-begins": ("needs_review", 0, 0), "prepare-ends": ("done", 2, 1)}
    assert seen == expected


def test_reports_heartbeats_and_undos_outlive_a_kill(duely, api, shop, receiver):
    def report_then_hang(shop, call):
        shop.charge(call)
        api.call("POST", f"/v1/runs/{call.json['run_id']}/report", {"outcome": "applied"})
        reported.set()
        call.hang()

    reported, undos = threading.Event(), []
    shop.script = [lambda shop, call: (report_then_hang if call.json["job"] == "debit" else answer(202))(shop, call)]
    shop.job(api, name="debit", wait={}, timeout=600)
    shop.job(api, name="export", wait={"heartbeat": 600})
    handler_job(api, "order", "order", timeout=600)

    def step(call):
        if (name := call.json["step"]).startswith("undo"):
            undos.append(name)
        return call.hang() if name == "undo label" else call.reply(400 if name == "charge" else 200, {})

    debit, export = start(api, "debit"), start(api, "export")
    order = start(api, "order", {"url": receiver.url("/step", step)})
    api.until(export, "waiting")
    wait_for(lambda: reported.is_set() and undos)
    duely.process.kill()
    # As if Duely had been away for longer than the heartbeat.
    duely.query("UPDATE runner.live_runs SET wake_at = now() WHERE state = 'waiting'")
    duely.process.start().ready()

    assert (at_rest(api, debit)["state"], len(shop.ledger)) == ("done", 1)
    assert (api.read(export)["state"], len(shop.calls)) == ("waiting", 2)
    assert "may or may not" in at_rest(api, order)["error"]
    api.call("POST", f"{order}/resolve", {"outcome": "applied"})
    assert (at_rest(api, order)["state"], undos) == ("failed", ["undo label", "undo reserve"])


def test_a_kill_during_a_shaped_call_charges_once(duely, api, receiver):
    provider = Provider(receiver)
    provider.job(api)
    provider.before_charge, provider.after_charge = [Call.hang], [Call.hang]
    paths = [start(api, payload={"customer": "cus_1", "amount": 5}) for _ in range(2)]
    wait_for(lambda: not (provider.before_charge or provider.after_charge))
    duely.process.kill()
    duely.process.start().ready()
    assert [hurried(duely, api, path)["state"] for path in paths] == ["done", "done"]
    assert sorted(charge["reference"] for charge in provider.charges) == sorted(path[-36:] for path in paths)


@pytest.mark.long
def test_a_runner_woken_after_losing_its_lease_records_nothing(duely, api, shop):
    frozen, checked = threading.Event(), threading.Event()
    shop.script = [
        lambda shop, call: frozen.wait(60) and charge(shop, call),
        lambda shop, call: checked.wait(60) and call.reply(200, "the second attempt's"),
    ]
    shop.job(api, timeout=120)
    shop.job(api, name="idempotent", timeout=120, idempotent=True)
    handler_job(api, "charge-and-ship", "steps", timeout=120)
    at_the_end, overtaken, in_a_step = (start(api, job, addresses(shop)) for job in ("checkout", "idempotent", "steps"))
    wait_for(lambda: len(shop.calls) == 3)
    duely.process.signal(signal.SIGSTOP)
    frozen.set()

    with Api(replica(duely).ready().url, api.key) as other:
        before = [other.until(path, "needs_review") for path in (at_the_end, in_a_step)]
        wait_for(lambda: len(shop.calls) == 4)
        before.append(other.read(overtaken))
        # It exits only after it has tried to record all that it holds.
        assert duely.process.stop() == 0
        assert [other.read(path) for path in (at_the_end, in_a_step, overtaken)] == before
        assert (len(shop.calls), before[1]["steps"][0]["state"]) == (4, "started")
        checked.set()
        assert at_rest(other, overtaken)["result"] == "the second attempt's"


@pytest.mark.long
def test_attempts_stay_bounded_when_each_kills_the_worker_and_the_end_is_not_failed(duely, api, shop):
    shop.script = [lambda shop, call: duely.process.kill()]
    shop.job(api, idempotent=True, max_attempts=2)
    api.call("POST", "/v1/jobs/checkout/pause")
    path = start(api)
    duely.query("UPDATE runner.jobs SET paused = false")
    for _ in range(2):
        duely.process.popen.wait(60)
        duely.process.start()
    duely.process.ready()
    run = at_rest(api, path)
    assert (run["state"], run["attempt"], len(shop.calls)) == ("needs_review", 2, 2)


@pytest.mark.parametrize("settings", [{}], ids=["usual lease"])
@pytest.mark.long
def test_sigterm_under_load_leaves_nothing_in_review(duely, api, shop):
    # The shop answers only as many calls as it is let, so that each SIGTERM finds calls in flight and more waiting.
    allowed = threading.Semaphore(0)
    shop.script = [lambda shop, call: allowed.acquire(timeout=120) and charge(shop, call)]
    shop.job(api, timeout=120)
    batch = api.call("POST", "/v1/batches", list(range(400)), job="checkout")
    for stops in (1, 2):
        seen = len(shop.ledger)
        allowed.release(60)
        wait_for(lambda seen=seen: len(shop.calls) > seen + 60)
        duely.process.signal(signal.SIGTERM)
        wait_for(lambda stops=stops: duely.process.output().count("runner.runs waits for") == stops)
        allowed.release(50)  # the job's concurrency
        assert duely.process.popen.wait(60) == 0
        assert len(shop.ledger) == len(shop.calls) < 400
        allowed = threading.Semaphore(0)
        duely.process.start().ready()
    allowed.release(400)
    assert api.until(f"/v1/batches/{batch['id']}", "done")["counts"]["succeeded"] == 400
    assert len(shop.ledger) == len(set(shop.ledger)) == 400


# A replica with eight slots gives a job two, so three calls at once take several replicas.
@pytest.mark.parametrize("settings", [{"DUELY_RUNNER_SLOTS": "8"}], ids=["eight slots"])
@pytest.mark.long
def test_three_replicas_keep_to_a_jobs_concurrency_and_rate(duely, api, shop):
    in_flight, peaks = [], []

    def count_in_flight(shop, call):
        in_flight.append(call)
        peaks.append(len(in_flight))
        wait_for(lambda: max(peaks) >= 3)
        time.sleep(0.03)
        in_flight.remove(call)
        charge(shop, call)

    def run_through(job, count):
        batch = api.call("POST", "/v1/batches", [addresses(shop)] * count, job=job)
        assert api.until(f"/v1/batches/{batch['id']}", "done")["counts"]["succeeded"] == count

    for process in [replica(duely), replica(duely)]:
        process.ready()
    shop.script = [count_in_flight]
    handler_job(api, "plain", "narrow", concurrency=3, timeout=120)
    run_through("narrow", 150)
    assert max(peaks) == 3
    assert len({call.json["pid"] for call in shop.calls}) > 1

    handler_job(api, "plain", "slow", calls_per_second=20, timeout=120)
    began = time.time()
    run_through("slow", 50)
    assert all(call.at >= began + index / 20 for index, call in enumerate(shop.calls[150:]))
