"""Running services whose schema changes under them."""

import threading

import pytest

from tests.support.processes import SERVICES, Up
from tests.support.runs import at_rest, start
from tests.support.shop import charge
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

LATER = "INSERT INTO {0}.migration_ledger (name, applied_at) VALUES ('duely_{0}/9999_later', now())"
# A view would keep the columns as they are, so it is made again.
ALTER = """DO $$ DECLARE views text := format('CREATE VIEW runner.runs AS %s CREATE VIEW runner.whole_history AS %s',
    pg_get_viewdef('runner.runs'), pg_get_viewdef('runner.whole_history'));
BEGIN
    DROP VIEW runner.whole_history, runner.runs;
    ALTER TABLE runner.live_runs {change};
    ALTER TABLE runner.ended_runs {change};
    EXECUTE views;
END $$"""
CUT = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE datname = current_database() AND {}"


def test_an_outcome_is_recorded_although_the_table_changed_during_the_call(tmp_path, database_url, shop):
    changed = threading.Event()
    shop.script = [lambda shop, call: changed.wait(60) and charge(shop, call)]
    with Up(tmp_path, database_url, DUELY_LEASE="2") as duely:
        api = duely.partner()
        shop.job(api)
        for change in ("", "ADD extra int", "ALTER step_state TYPE varchar"):
            changed.clear()
            calls, path = len(shop.calls), start(api)
            wait_for(lambda: len(shop.calls) > calls)  # noqa: B023
            if change:  # the first round only has the statements prepared
                duely.query(ALTER.format(change=change))
            changed.set()
            run = wait_for(lambda: api.get(path).is_success and at_rest(api, path))  # noqa: B023
            assert (run["state"], run["attempt"]) == ("done", 1)


def test_a_service_that_cannot_go_on_lets_the_others_in_its_process_finish_their_calls(tmp_path, database_url, shop):
    refused = threading.Event()
    shop.script = [lambda shop, call: refused.wait(60) and charge(shop, call)]
    with Up(tmp_path, database_url) as duely:
        api = duely.partner()
        shop.job(api)
        start(api)
        wait_for(lambda: shop.calls)
        duely.query(LATER.format("batch"))
        duely.query(CUT.format("application_name LIKE 'duely-batch %'"))
        wait_for(lambda: "runner.runs waits for 1 in flight" in duely.process.output())
        refused.set()
        assert duely.process.popen.wait(60) == 2
        assert duely.query("SELECT state FROM runner.runs") == "done"


@pytest.mark.parametrize("service", [SERVICES[0], SERVICES[-1]])
def test_a_service_stops_and_will_not_start_on_a_later_releases_schema(tmp_path, database_url, service):
    with Up(tmp_path, database_url) as duely:
        wait_for(lambda: "export DUELY_KEY" in duely.process.output())
        duely.query(LATER.format(service))
        duely.query(CUT.format(f"application_name LIKE 'duely-{service} %'"))
        assert duely.process.popen.wait(60) == 2
        assert duely.process.start().popen.wait(60) == 2
        refusal = f"a later release of Duely has migrated the schema {service} (duely_{service}/9999_later)"
        assert duely.process.output().count(f"duely: DUELY_DATABASE_URL: {refusal}") == 2
