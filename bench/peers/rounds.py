"""Running the peers, one at a time."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from bench.peers import programs
from bench.stage import NotDone
from tests.support.ports import free_port
from tests.support.processes import ROOT

LONGEST = 900
NOTES = {
    "graphile": "burst; 24 jobs at once, local queue of 500, completions in batches",
    "graphile-drain": "the same worker, on jobs that were stored beforehand; it keeps no history",
    "pgqueuer": "burst; uvloop, 10 connections; it stores no job for an occurrence",
    "dbos": "burst; after its first minute, in which it rereads every schedule each second",
    "dbos-create": "one call of apply_schedules",
    "celery": "chord with a task for each record, compared as a rate; Redis syncs once a second",
    "celery-500": "chord in chunks of 500; Redis syncs once a second",
}
SIZES = dict.fromkeys(NOTES, 10_000) | {"celery-500": 100_000, "graphile-drain": 50_000}


def _rates(*command: object, **settings: str) -> list[float]:
    with TemporaryFile("w+") as out, TemporaryFile("w+") as errors:
        child = subprocess.Popen(
            [str(part) for part in command],
            cwd=ROOT,
            env=os.environ | settings,
            stdout=out,
            stderr=errors,
            process_group=0,
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                child.wait(LONGEST)
        finally:
            # The script's workers and its Redis go with it.
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        out.seek(0)
        errors.seek(0)
        if child.wait():
            raise NotDone(f"ended with status {child.returncode}: {errors.read()[-1500:]}")
        return [float(line) for line in out]


def _python(script: str, *arguments: object) -> list[float]:
    return _rates(programs.python(), "-m", f"bench.peers.{script}", *arguments)


def _host_in_query(url: str) -> str:
    """SQLAlchemy takes a socket's folder only there."""
    parts = urlsplit(url)
    user, _, address = parts.netloc.rpartition("@")
    query = urlencode({"host": unquote(address.partition(":")[0]), "port": parts.port or 5432})
    return f"postgresql://{user}@{parts.path}?{query}"


def _run(name: str, size: int, repeats: int, postgres: Any) -> list[float]:
    if name.startswith("celery"):
        with TemporaryDirectory() as folder:
            chunk = 500 if name == "celery-500" else 1
            return _python("on_celery", programs.redis(), free_port(), folder, size, chunk, repeats)
    url = postgres.new_database()
    try:
        if name.startswith("graphile"):
            script = Path(__file__).with_name("on_graphile.cjs")
            return _rates(programs.node(), script, url, size, name, NODE_PATH=str(programs.node_modules()))
        if name == "pgqueuer":
            return _python("on_pgqueuer", url, size)
        return _python("on_dbos", _host_in_query(url), size, *([repeats] if name == "dbos" else []))
    finally:
        postgres.drop_database(url)


def rounds(names: set[str], sized: Callable[[int], int], repeats: int, postgres: Any) -> Iterator[tuple[str, float]]:
    """Each rate as it is taken. A peer that fails is reported, and gives no more."""
    # Graphile Worker fires only on the minute, so other rounds fill each wait.
    taking_turns = ["graphile", "graphile-drain", "pgqueuer", "dbos-create"]
    order = ["celery-500", "celery", *taking_turns * repeats, "dbos"]
    failed = set()
    for name in order:
        if name in names - failed:
            try:
                yield from ((name, rate) for rate in _run(name, sized(SIZES[name]), repeats, postgres))
            except NotDone as error:
                failed.add(name)
                print(f"  {name} {error}", file=sys.stderr, flush=True)
