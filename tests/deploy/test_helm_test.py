"""The script that `helm test` runs."""

import subprocess
import sys

import pytest

from tests.support.kubernetes import CHART
from tests.support.processes import SECRETS, Up


def check(url, token=SECRETS["DUELY_ADMIN_TOKEN"]):
    env = {"DUELY_URL": url, "DUELY_ADMIN_TOKEN": token}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, CHART / "files/check.py"], env=env, **pipes)


@pytest.mark.long
def test_it_waits_for_services_that_are_not_up_yet_and_fails_at_once_on_a_refusal(tmp_path, database_url):
    with Up(tmp_path, database_url) as duely:
        with check(duely.url, "another-token") as refused:
            assert "401" in refused.stdout.read() and refused.wait() == 1

        duely.process.stop()
        with check(duely.url) as patient:
            assert "waiting: ConnectError" in patient.stdout.readline()
            duely.process.start()
            assert patient.stdout.read().count(": ok\n") == 5 and patient.wait() == 0
