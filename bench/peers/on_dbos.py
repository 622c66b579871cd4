"""DBOS's bursts, a minute apart, or without ROUNDS its bulk creation. Arguments: DATABASE_URL SCHEDULES [ROUNDS]"""

import multiprocessing
import os
import signal
import sys
import time
import traceback

import psycopg
from dbos import DBOS

PROCESSES = int(os.environ.get("BENCH_DBOS_PROCESSES", "2"))
WORKER_CONCURRENCY = int(os.environ.get("BENCH_DBOS_CONCURRENCY", "0")) or None
# How often each schedule has run. The forked workers share it.
ran = multiprocessing.RawArray("B", int(sys.argv[2]))


@DBOS.workflow()
def noop(_scheduled_at, n: int) -> None:
    ran[n] += 1


def store(total: int, cron: str) -> None:
    same = {"workflow_fn": noop, "queue_name": "bench", "schedule": cron}
    DBOS.apply_schedules([{"schedule_name": f"s{n}", "context": n, **same} for n in range(total)])


def creation(db: psycopg.Connection, total: int) -> None:
    start = time.time()
    store(total, f"0 0 9 1 {(time.gmtime().tm_mon + 5) % 12 + 1} *")
    seconds = time.time() - start
    assert db.execute("SELECT count(*) FROM dbos.workflow_schedules").fetchone() == (total,)
    print(total / seconds, flush=True)


def bursts(db: psycopg.Connection, total: int, rounds: int) -> None:
    # For its first minute DBOS rereads every schedule each second, which would slow it.
    dues = [int(time.time()) + 67 + 60 * n for n in range(rounds)]
    store(total, f"{dues[0] % 60} {','.join(str(due // 60 % 60) for due in dues)} * * * *")
    succeeded = "SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS'"
    for number, due in enumerate(dues, 1):
        assert time.time() < due, "the work before this round ran into it"
        time.sleep(due - time.time())
        while bytes(ran).count(number - 1) or db.execute(succeeded).fetchone()[0] < number * total:
            assert time.time() < due + 180, f"only {bytes(ran).count(number)} ran"
            time.sleep(0.05)
        print(total / (time.time() - due), flush=True)
    assert set(ran) == {rounds}, "not every schedule ran once in each round"


def launch(url: str, executor: str) -> None:
    quiet = {"enable_otlp": False, "log_level": "ERROR", "scheduler_polling_interval_sec": 300}
    DBOS(
        config={
            "name": "bench",
            "system_database_url": url,
            "application_version": "1",
            "executor_id": executor,
            **quiet,
        }
    )
    DBOS.launch()


def work(url: str, executor: str) -> None:
    launch(url, executor)
    signal.pause()


def main(url: str, total: str, rounds: str | None = None) -> None:
    for n in range(1, PROCESSES if rounds else 1):
        multiprocessing.get_context("fork").Process(target=work, args=(url, f"worker-{n}")).start()
    launch(url, "main")
    DBOS.register_queue("bench", worker_concurrency=WORKER_CONCURRENCY, polling_interval_sec=0.05)
    with psycopg.connect(url, autocommit=True) as db:
        if rounds:
            bursts(db, int(total), int(rounds))
        else:
            creation(db, int(total))


if __name__ == "__main__":
    # A plain exit would wait for a thread for each schedule.
    try:
        main(*sys.argv[1:])
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
