"""A program of the release, which its own Python and client run against the upgraded Duely.

Its job has neither `wait` nor `declines`, so a 202 is done and a 402 has failed, as they always were.
"""

import json
import sys
import time
from pathlib import Path

from duely import Client

STATES = {200: "done", 202: "done", 402: "failed"}


def ended(client, run_id):
    while (run := client.runs.get(run_id))["state"] in ("scheduled", "started", "retrying"):
        time.sleep(0.2)
    return run["state"], run["attempt"]


def main(url, endpoint, folder):
    with Client(url) as admin:
        key = admin.partners.create("release")["api_key"]
    with Client(url, key) as client:
        client.jobs.create("plain", http={"url": endpoint})
        runs = {status: client.runs.create("plain", {"status": status})["id"] for status in STATES}
        for status, run_id in runs.items():
            assert ended(client, run_id) == (STATES[status], 1), client.runs.get(run_id)
        client.runs.retry(runs[402])
        assert ended(client, runs[402]) == ("failed", 2), client.runs.get(runs[402])

        schedule = client.schedules.create("plain", {"cron": "0 9 1 1 *"}, payload={"status": 202})
        client.schedules.update(schedule["id"], timezone="Europe/London")
        client.schedules.delete(schedule["id"])

        file = Path(folder) / "orders.json"
        file.write_text(json.dumps([{"status": status} for status in STATES]))
        batch = client.batches.wait(client.batches.submit(file, "plain")["id"])
        assert (batch["state"], batch["counts"]["succeeded"], batch["counts"]["failed"]) == ("done", 2, 1), batch

        counts = {state: count for state, count in client.runs.stats(job="plain")["counts"].items() if count}
        assert counts == {"done": 4, "failed": 2}, counts
        assert client.jobs.update("plain", concurrency=3)["concurrency"] == 3


if __name__ == "__main__":
    main(*sys.argv[1:])
