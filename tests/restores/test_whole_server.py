"""`duely up` on Kafka and an outside Postgres, all of which goes back to one instant. Nobody declares anything."""

import time
from uuid import uuid4

import pytest

from tests.restores import manual
from tests.restores.partner import settings
from tests.restores.trial import RECOVERY, SELDOM, Trial
from tests.support.postgres import query
from tests.support.processes import Api, Up
from tests.support.standby import running_pair
from tests.support.waiting import wait_for

WITH_KAFKA = {"runner", "scheduler", "notifier", "batch"}


def start(folder, database_url, kafka, shop):
    bus = {"KAFKA_BOOTSTRAP": kafka.bootstrap, "KAFKA_TOPIC_PREFIX": f"{uuid4().hex}.", "KAFKA_PARTITIONS": "1"}
    return Up(folder, database_url, **settings(shop), **{f"DUELY_{name}": value for name, value in bus.items()})


@pytest.mark.timeout(600)
@pytest.mark.long
def test_a_replica_that_was_behind_a_recovery_from_the_wal_and_a_staging_copy(tmp_path, kafka, shop):
    with running_pair() as pair, start(tmp_path, pair.url, kafka, shop) as duely:
        trial = Trial(duely, shop)

        # The process lives through this, with calls in hand that the new primary has never heard of.
        trial.work_around(pair.fall_behind)
        pair.primary.kill()
        failed_at = time.time()
        pair.promote()
        wait_for(lambda: duely.admin.get(RECOVERY).is_success, every=SELDOM)
        shown = trial.recover(failed_at)
        assert set(shown["services"]) >= WITH_KAFKA
        trial.judge(shown)
        assert trial.exported

        recover_to = pair.take_base_backup()
        moment = trial.work_around(lambda: query(pair.primary.url, "SELECT clock_timestamp()::text"))
        duely.process.kill()
        failed_at = time.time()
        recover_to(moment)
        (tmp_path / "data/notes.json").unlink()  # So Kafka is the only witness, as it is for five processes.
        duely.process.start().ready()
        shown = trial.recover(failed_at)
        assert set(shown["services"]) >= WITH_KAFKA
        trial.judge(shown)

        trial.partner.switch_jobs("pause")
        trial.partner.place_orders(cycles=1)
        copy = "createdb staging; pg_dump --format=custom postgres | pg_restore --dbname=staging --exit-on-error"
        manual.on_postgres(pair.primary, copy, tmp_path)
        staging_url = pair.primary.url.removesuffix("postgres") + "staging"
        with start(tmp_path / "staging", staging_url, kafka, shop) as staging, Api(staging.url, trial.api.key) as api:
            wait_for(lambda: not staging.admin.read(RECOVERY)["waiting_for"], every=SELDOM)
            found = staging.admin.read(RECOVERY)["findings"]
            assert {(one["service"], one["cause"]) for one in found} == {(name, "empty_kafka") for name in WITH_KAFKA}
            asked = len(shop.receiver.calls_to("/check"))
            for job in api.items("/v1/jobs"):
                api.call("POST", f"/v1/jobs/{job['name']}/resume")
            own = api.create("/v1/runs", job="checked", payload={"order": "made on the copy"})["id"]
            # The original pays the orders that both have, and is not held.
            trial.partner.switch_jobs("resume")
            trial.judge(shown)
            assert "resume" in api.read(f"/v1/runs/{own}")["waiting_for"]
            assert len(shop.receiver.calls_to("/check")) == asked
            assert own not in {event["subject"] for event in shop.events}
