"""What work costs in processor time, memory and disk. It reads /proc, so this needs Linux."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

from bench.stage import Stage, expect

_TICKS = os.sysconf("SC_CLK_TCK")
_TABLES = ("scheduler.schedules", "scheduler.occurrences", "notifier.deliveries")


def _stat(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def megabytes(pid: int) -> float:
    return int(_stat(pid)[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def peak_megabytes(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def cpu_seconds(pid: int) -> float:
    return sum(map(int, _stat(pid)[11:13])) / _TICKS


def _spent(stage: Stage) -> dict[tuple[str, int], float]:
    backends = """
        SELECT json_object_agg(pid, application_name) FROM pg_stat_activity
        WHERE application_name ~ '^duely-' AND datname = current_database()"""
    spent = {(name, pid): cpu_seconds(pid) for name, pid in stage.pids.items()}
    for pid, name in json.loads(stage.duely.query(backends)).items():
        with suppress(OSError):  # a connection that has just closed
            spent[name.split()[0].replace("duely-", "Postgres for "), pid] = cpu_seconds(int(pid))
    user, nice, system, _, _, *interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return spent | {("the whole machine", 0): (user + nice + system + sum(interrupts)) / _TICKS}


@contextmanager
def metered(stage: Stage, total: int) -> Iterator[None]:
    """Adds to `stage.costs` the microseconds of processor time that each of `total` took, by where it went."""
    before = _spent(stage)
    yield
    costs: Counter[str] = Counter()
    for key, seconds in _spent(stage).items():
        costs[key[0]] += round((seconds - before.get(key, 0)) / total * 1e6)
    stage.costs.append(costs)


def medians(samples: list[Counter[str]]) -> str:
    return ", ".join(f"{name} {median(one[name] for one in samples):.0f}" for name in sorted(samples[-1]))


def bytes_for_a_row(stage: Stage) -> str:
    """With its indexes, and with the dead rows that vacuum has not yet reached."""
    size = "SELECT pg_total_relation_size('{0}') / nullif(count(*), 0) FROM {0}"
    return ", ".join(f"{table} {stage.duely.query(size.format(table))}" for table in _TABLES)


def bytes_for_an_ended_run(stage: Stage) -> float:
    """The runner's tables and indexes, but for the outbox, after a vacuum."""
    expect("runs that have not ended", stage.duely.query("SELECT count(*) - count(finished_at) FROM runner.runs"), 0)
    own = "FROM pg_tables WHERE schemaname = 'runner' AND tablename <> 'outbox'"
    stage.duely.query("VACUUM " + stage.duely.query(f"SELECT string_agg('runner.' || tablename, ', ') {own}"))
    size = stage.duely.query(f"SELECT sum(pg_total_relation_size('runner.' || tablename)) {own}")
    sizes = "string_agg(relname || ' ' || pg_relation_size(oid) / (SELECT count(*) FROM runner.runs), ', ')"
    large = "relnamespace = 'runner'::regnamespace AND pg_relation_size(oid) > 200000 AND relname !~ 'outbox'"
    print(f"  bytes for an ended run: {stage.duely.query(f'SELECT {sizes} FROM pg_class WHERE {large}')}", flush=True)
    return float(size) / float(stage.duely.query("SELECT count(*) FROM runner.runs"))
