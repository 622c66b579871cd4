"""Five processes with a database each, dumped and put back by the manual's own commands."""

import re
import time

import pytest

from tests.restores import manual
from tests.restores.partner import settings
from tests.restores.shop import UNPAID_UNANSWERED
from tests.restores.trial import Trial
from tests.support.postgres import query
from tests.support.processes import SERVICES, Cluster
from tests.support.standby import running_server
from tests.support.waiting import wait_for


class Operator:
    def __init__(self, cluster, server):
        self.server, self.folder, self.processes = server, cluster.folder, {}
        for name in SERVICES:
            query(server.url, f"CREATE DATABASE duely_{name}")
            url = server.url.removesuffix("postgres") + f"duely_{name}"
            self.processes[name] = cluster.spawn(["serve", name], cluster.ports[name], DUELY_DATABASE_URL=url)

    def back_up(self):
        manual.on_postgres(self.server, manual.command("With five services", "for name in"), self.folder)

    def restore(self, *names, declared=""):
        """Returns when the last of them stopped."""
        processes = [self.processes[name] for name in names]
        for process in processes:
            process.popen.terminate()
        for name, process in zip(names, processes, strict=True):
            process.popen.wait(60)
            line = manual.command("Restoring", "pg_restore").replace("runner.dump", f"{name}.dump")
            manual.on_postgres(self.server, line, self.folder)
        stopped_at = time.time()
        for process in processes:
            process.env["DUELY_RESTORED"] = declared
            process.start()
        for process in processes:
            process.ready()
        return stopped_at


def test_the_procedure_has_at_most_four_steps_and_no_sql():
    steps = manual.section("Restoring")
    assert len(re.findall(r"^\d+\. ", steps, re.MULTILINE)) in (3, 4)
    assert not re.search(r"psql|kafka-|\b(SELECT|UPDATE|DELETE|INSERT|TRUNCATE)\b", steps)
    assert "DUELY_RESTORED" in manual.section("Restores that Duely cannot see")


@pytest.mark.timeout(600)
@pytest.mark.long
def test_each_database_alone_and_then_all_five(tmp_path, kafka, shop):
    with running_server() as server:
        cluster = Cluster(tmp_path, "", kafka, services=(), **settings(shop))
        operator = Operator(cluster, server)
        with cluster:
            trial = Trial(cluster, shop)

            # The others go on running. The runner is put back a second time during its hold.
            trial.work_around(operator.back_up)
            operator.processes["runner"].kill()  # with calls in hand
            stopped_at = operator.restore("runner")
            assert trial.held()["services"] == ["runner"]
            operator.restore("runner")
            trial.judge(trial.recover(stopped_at))
            assert (exported := trial.exported)

            # The same backup serves, so each has also forgotten the holds before its own.
            for name in ("scheduler", "batch", "notifier", "gateway"):
                # No witness sees a gateway that is restored alone.
                operator.restore(name, declared="the gateway's" if name == "gateway" else "")
                shown = trial.recover()
                assert shown["services"] == [name]
                trial.judge(shown)
            assert trial.exported == exported

            # The four steps. Once an order in doubt has been checked and paid, the runner forgets that too.
            trial.work_around(operator.back_up)
            unpaid = {order for order in trial.partner.orders if not shop.charges[order] and UNPAID_UNANSWERED in order}
            operator.processes["runner"].kill()
            shown = trial.recover(operator.restore(*SERVICES, declared="all five"))
            assert sorted(shown["services"]) == sorted(SERVICES)
            wait_for(lambda: any(shop.charges[order] for order in unpaid))
            trial.judge(shown, trial.recover(operator.restore("runner", declared="once more")))
