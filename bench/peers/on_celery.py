"""Celery's chord, from sending to the gathered result. Arguments: REDIS_SERVER PORT FOLDER RECORDS CHUNK ROUNDS

The caller ends Redis and the worker, by ending this script's process group.
"""

import os
import subprocess
import sys
import time

from celery import Celery, chord
from redis import Redis
from redis.backoff import ConstantBackoff
from redis.retry import Retry

PROCESSES = os.environ.get("BENCH_CELERY_PROCESSES", "2")
app = Celery("bench")
app.conf.update(worker_prefetch_multiplier=128, worker_enable_remote_control=False)


@app.task(name="echo")
def echo(payload):
    return payload


def file(records: list, chunk: int) -> float:
    start = time.time()
    payloads = records if chunk == 1 else [records[n : n + chunk] for n in range(0, len(records), chunk)]
    gathered = chord([echo.s(payload) for payload in payloads])(echo.s())
    # Cheaper than `get`, which also watches every task of the chord.
    while (answer := app.backend.get_task_meta(gathered.id))["status"] == "PENDING":
        assert time.time() < start + 240, "the chord never ended"
        time.sleep(0.02)
    seconds = time.time() - start
    assert answer["result"] == payloads, "the results are not the records"
    return len(records) / seconds


def main(server: str, port: str, folder: str, total: str, chunk: str, rounds: str) -> None:
    stored = ["--dir", folder, "--save", "", "--appendonly", "yes", "--appendfsync", "everysec"]
    subprocess.Popen([server, "--bind", "127.0.0.1", "--port", port, *stored], stdout=sys.stderr)
    Redis("127.0.0.1", int(port), retry=Retry(ConstantBackoff(0.1), 100)).ping()
    os.environ["CELERY_BROKER_URL"] = os.environ["CELERY_RESULT_BACKEND"] = f"redis://127.0.0.1:{port}/0"
    worker = [sys.executable, "-m", "celery", "-q", "-A", "bench.peers.on_celery", "worker", "-l", "ERROR"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    subprocess.Popen(
        [*worker, "-c", PROCESSES, "-P", "solo" if PROCESSES == "1" else "prefork", *alone], stdout=sys.stderr
    )
    records = [{"itemNo": f"I{n:07}", "price": n + 0.5} for n in range(int(total))]
    file(records[:10], 1)
    for _ in range(int(rounds)):
        print(file(records, int(chunk)), flush=True)
    # Celery's results would each call Redis as they are collected.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
