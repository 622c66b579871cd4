"""What a stop, and the death of Postgres, do to the API and to the calls in flight."""

import os
import re
import signal
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import pytest

from duely_cli.local import last_words
from duely_cli.local.postgres import embedded_postgres
from tests.support.processes import Cluster, Up
from tests.support.runs import at_rest, start
from tests.support.shop import charge
from tests.support.waiting import wait_for

IMPATIENT = {"DUELY_HANDLERS": "tests.cli.impatient"}


@contextmanager
def calls_in_flight(api, shop, count=3):
    """The shop charges for them and answers as the block ends."""
    answer, before = threading.Event(), len(shop.calls)
    shop.script = [lambda shop, call: answer.wait(120) and charge(shop, call)]
    paths = [start(api) for _ in range(count)]
    wait_for(lambda: len(shop.calls) == before + count)
    try:
        yield paths
    finally:
        answer.set()


def begin_to_stop(process):
    process.signal(signal.SIGTERM)
    wait_for(lambda: "runner.runs waits for" in process.output())


def last_line(process):
    return process.output().splitlines()[-1]


class Embedded(Up):
    def __init__(self, folder):
        super().__init__(folder, "", **IMPATIENT)
        self.cluster = folder / "data/postgres/cluster"

    def signal_postgres(self, number):
        os.kill(int((self.cluster / "postmaster.pid").read_text().split()[0]), number)

    def said(self, words):
        return self.process.output().count(words)

    def kill_postgres_for_good(self):
        failures = self.said("did not start, and will be tried again")
        self.cluster.chmod(0o777)
        self.signal_postgres(signal.SIGKILL)
        wait_for(lambda: self.said("did not start, and will be tried again") > failures)

    def __exit__(self, *_):
        super().__exit__()
        with suppress(FileNotFoundError, ProcessLookupError):
            self.signal_postgres(signal.SIGINT)


@pytest.mark.long
def test_up_starts_its_postgres_again_says_why_and_loses_no_outcome(tmp_path, shop):
    with Embedded(tmp_path) as duely:
        api = duely.partner()
        shop.job(api, timeout=120)

        def all_end_well(paths, restarts):
            wait_for(lambda: duely.said("the embedded Postgres is running again") == restarts)
            wait_for(lambda: all(api.get(path).json().get("state") == "done" for path in paths))

        for restarts, (number, cause) in enumerate([(signal.SIGKILL, "signal 9"), (signal.SIGTERM, "told to stop")], 1):
            with calls_in_flight(api, shop) as paths:
                duely.signal_postgres(number)
            all_end_well(paths, restarts)
            assert re.search(f"Postgres has died, and is being started again: .*{cause}", duely.process.output())

        # While it holds outcomes, it goes on trying past the time at which it would exit.
        with calls_in_flight(api, shop) as paths:
            duely.kill_postgres_for_good()
        log = duely.cluster.with_name("postgres.log")
        wait_for(lambda: log.read_text().count("has invalid permissions") >= 4)
        duely.cluster.chmod(0o700)
        all_end_well(paths, 3)
        assert len(shop.ledger) == len(set(shop.ledger)) == 9

        duely.kill_postgres_for_good()
        assert duely.process.popen.wait(60) == 1
        assert re.match("duely: Postgres died, and did not start again.*invalid permissions", last_line(duely.process))

        duely.cluster.chmod(0o700)
        duely.process.start().ready()
        with calls_in_flight(api, shop):
            duely.kill_postgres_for_good()
            begin_to_stop(duely.process)
        assert duely.process.popen.wait(60) == 1
        assert "outcomes that Postgres did not take within 3 s: 3 of runner.runs" in last_line(duely.process)


@pytest.mark.parametrize(("free", "is_full"), [(4096, True), (2**30, False)])
def test_the_cause_is_the_last_error_of_this_start_and_a_full_disk_is_named(tmp_path, monkeypatch, free, is_full):
    monkeypatch.setattr(last_words.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    log, earlier = tmp_path / "postgres.log", "[1] FATAL:  long ago\n"
    log.write_text(earlier)
    assert "gave no reason" in last_words.why_it_ended(1, log, len(earlier))
    log.write_text(f"{earlier}[2] PANIC:  no room\n[3] FATAL:  the database system is starting up\n[2] LOG:  end\n")
    assert last_words.why_it_ended(1, log, len(earlier)) == "its disk is full; " * is_full + f"no room (see {log})"


def test_up_answers_until_its_calls_have_drained(tmp_path, database_url, shop):
    with Up(tmp_path, database_url) as duely:
        api = duely.partner()
        shop.job(api, timeout=120)
        with calls_in_flight(api, shop) as paths:
            begin_to_stop(duely.process)
            assert api.read(paths[0])["state"] == "started"
            api.create("/v1/schedules", job="checkout", recurrence={"at": "2080-01-01"})
            start(api)
            assert duely.process.answers("/readyz")
        assert duely.process.popen.wait(60) == 0
        states = duely.query("SELECT array_agg(state::text ORDER BY state::text) FROM runner.runs")
        assert (states, len(shop.calls)) == (["done", "done", "done", "scheduled"], 3)


def test_a_draining_runner_answers_and_waits_for_postgres_only_so_long_after_its_last_call(tmp_path, shop, kafka):
    with ExitStack() as postgres:
        url = postgres.enter_context(embedded_postgres(tmp_path / "postgres"))
        with Cluster(tmp_path, url, kafka, ["gateway", "runner"], **IMPATIENT) as cluster:
            api, runner = cluster.partner(), cluster["runner"]
            job = shop.job(api, timeout=120)
            assert at_rest(api, start(api))["state"] == "done"
            with calls_in_flight(api, shop):
                begin_to_stop(runner)
                assert api.read("/v1/jobs/checkout")["id"] == job["id"]
                assert runner.answers("/readyz")
                postgres.close()
                with pytest.raises(subprocess.TimeoutExpired):
                    runner.popen.wait(4)
            assert runner.popen.wait(60) == 1
            assert "did not take within 3 s: 3 of runner.runs" in last_line(runner)
            assert cluster["gateway"].stop() == 0
