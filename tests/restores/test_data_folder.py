"""A plain `duely up`, whose data folder is copied and later put back. There is no Kafka to catch up from."""

import shutil
import subprocess
import time

from tests.restores.partner import settings
from tests.restores.trial import Trial
from tests.support.processes import Up


def test_a_data_folder_that_is_put_back_charges_no_order_twice(tmp_path, shop):
    data, copy = tmp_path / "data", tmp_path / "copy"
    with Up(tmp_path, "", DUELY_OBJECT_STORE="", **settings(shop)) as duely:

        def back_up():
            duely.process.stop()
            subprocess.run(["cp", "-a", data, copy], check=True)
            duely.process.start().ready()

        try:
            trial = Trial(duely, shop)
            trial.work_around(back_up, with_kafka=False)
            duely.process.stop()
            stopped_at = time.time()
            shutil.rmtree(data)
            subprocess.run(["cp", "-a", copy, data], check=True)
            duely.process.start().ready()
            shown = trial.recover(stopped_at)
            assert {one["cause"] for one in shown["findings"]} == {"copied"}
            # These are all that is left of the orders that were placed after the copy.
            assert {"one_off_runs", "forgotten_schedule_changes", "uploads_unknown"} <= {
                one["code"] for one in shown["to_do"]
            }
            trial.judge(shown, with_kafka=False)
            assert trial.exported
        finally:
            duely.process.stop()  # A kill would leave its Postgres running.
