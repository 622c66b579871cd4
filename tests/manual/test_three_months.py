"""The recipe for trying three months of a subscription, as the manual has it."""

import re
import socket
import subprocess
import sys

from tests.support.ports import free_port
from tests.support.processes import ROOT, environment
from tests.support.waiting import wait_for

RECIPE = re.search(r"(?s)### Try three months in seconds\n(.*?)\n##", (ROOT / "doc/schedules.md").read_text())[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_three_months_run_in_order_with_their_dates_and_a_decline_is_tried_again(duely, api):
    port = free_port()
    server, trial, printed = re.findall(r"(?s)```\w+\n(.*?)```", RECIPE.replace("9000", str(port)))
    with subprocess.Popen([sys.executable, "-c", server], stdout=subprocess.PIPE, text=True) as shop:
        try:
            wait_for(lambda: listens(port))
            subprocess.run(
                [sys.executable, "-c", trial], env=environment(DUELY_URL=duely.url, DUELY_KEY=api.key), check=True
            )
            wait_for(lambda: len(api.items("/v1/runs", state="done")) == 3)
        finally:
            shop.kill()
        assert shop.stdout.read() == printed
    assert sorted(run["local_date"] for run in api.items("/v1/runs")) == ["2025-01-31", "2025-02-28", "2025-03-31"]
