"""A private Postgres server that lives as long as a `with` block.

In the data folder:

    cluster/      Postgres's own files, and Duely's mark; `cluster.new` until initdb has finished
    postgres.log
    duely.lock    locked by the Duely that uses the folder
    server.lock   inherited by every Postgres process, so it is free only when all of them are gone
"""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from duely_cli.failure import Failure
from duely_cli.local.conda import install
from duely_cli.local.last_words import why_it_ended
from duely_cli.local.launcher import Launcher
from duely_cli.local.postmaster import PATIENCE_SECONDS, POLL_SECONDS, SOCKETS, PidFile, stop_orphan, try_lock
from duely_cli.local.private_files import flush

CLUSTER = "cluster"
# Stored data depends on the major version.
_PACKAGE = "postgresql 18.*"
_SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "fsync": "on",
    "max_connections": "200",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "max_wal_size": "2GB",
    "jit": "off",
    "timezone": "UTC",
    "log_checkpoints": "off",
    # Queue tables fill with dead rows within seconds.
    "autovacuum_naptime": "10s",
}


@contextmanager
def embedded_postgres(data: Path) -> Iterator[str]:
    """Run Postgres on the folder `data`, creating it if need be, and yield a superuser's URL."""
    with embedded_server(data) as server:
        yield server.url


@contextmanager
def embedded_server(data: Path) -> Iterator["Server"]:
    with ExitStack() as stack:
        try:
            server = _start(data.absolute(), stack)
        except OSError as error:
            raise Failure(f"Cannot start Postgres in {data}: {error}") from error
        yield server


@contextmanager
def left_alone(data: Path) -> Iterator[None]:
    """No Duely and no Postgres uses the folder during the block."""
    with _claim(data), (data / "server.lock").open("ab") as lock:
        stop_orphan(data / CLUSTER, lock)
        yield


def url_in_use(data: Path) -> str | None:
    """The URL of the server, if a Duely is using the folder."""
    with (data / "duely.lock").open("ab") as lock:
        if try_lock(lock):
            return None
    if (said := PidFile.read(data / CLUSTER)).status != "ready":
        raise Failure(f"The Postgres in {data} is starting or stopping. Try again shortly.")
    return _url(said.sockets)


def run_client(
    program: str, url: str, *arguments: str, stdin: IO[bytes] | None = None, stdout: IO[bytes] | None = None
) -> None:
    """Run one of Postgres's client programs, such as pg_dump, on the database at `url`."""
    done = subprocess.run(
        [programs() / program, f"--dbname={url}", *arguments],
        stdin=stdin or subprocess.DEVNULL,
        stdout=stdout or subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env={"PATH": os.defpath, "LC_ALL": "C"},
        errors="replace",
    )
    if done.returncode:
        raise Failure(f"{program} failed: {' '.join(done.stderr.split())[:500] or f'status {done.returncode}'}")


def programs() -> Path:
    return install("postgres", [_PACKAGE]) / "bin"


def _url(sockets: str) -> str:
    return f"postgresql://duely@{quote(sockets, safe='')}:{_SETTINGS['port']}/postgres"


@contextmanager
def _claim(data: Path) -> Iterator[None]:
    with (data / "duely.lock").open("ab") as lock:
        if not try_lock(lock):
            raise Failure(f"Another Duely is using {data}. Stop it, or choose another data folder.")
        yield


class Server:
    """It keeps its URL when it is spawned again."""

    def __init__(self, launcher: Launcher, cluster: Path, sockets: Path) -> None:
        self.url = _url(str(sockets))
        self._launcher, self._cluster, self._sockets = launcher, cluster, sockets
        self.spawn()

    def spawn(self) -> None:
        settings = [f"--{name}={value}" for name, value in _SETTINGS.items()]
        self._begun_at = self._launcher.log_length()
        self._process = self._launcher.spawn("postgres", self._cluster, "-k", str(self._sockets), *settings)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def status(self) -> str:
        """`starting`, `ready` or `stopping`, or empty if this process has not said."""
        with suppress(OSError):
            if (said := PidFile.read(self._cluster)).pid == str(self._process.pid):
                return said.status
        return ""

    def why_it_ended(self) -> str:
        return why_it_ended(self._process.wait(), self._launcher.log, self._begun_at)

    def ask_to_stop(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def stop(self) -> None:
        for number, seconds in [(signal.SIGINT, PATIENCE_SECONDS), (signal.SIGQUIT, 10), (signal.SIGKILL, None)]:
            self._process.send_signal(number)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)


def _start(data: Path, stack: ExitStack) -> Server:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    stack.enter_context(_claim(data))
    cluster = data / CLUSTER
    launcher = Launcher(
        programs=programs(),
        account=pwd.getpwnam("nobody") if os.geteuid() == 0 else None,
        lock=stack.enter_context((data / "server.lock").open("ab")),
        log=data / "postgres.log",
    )
    if cluster.exists():
        _check_owner(cluster, launcher.account)
    stop_orphan(cluster, launcher.lock)
    if not cluster.exists():
        _create_cluster(cluster, launcher)

    sockets = Path(tempfile.mkdtemp(prefix=SOCKETS.name, dir=SOCKETS.parent))
    stack.callback(shutil.rmtree, sockets, ignore_errors=True)
    launcher.hand_over(sockets)
    server = Server(launcher, cluster, sockets)
    stack.callback(server.stop)
    # No deadline: replaying the log after a crash can take any length of time.
    while server.status() != "ready":
        if not server.is_alive():
            raise Failure(f"Postgres did not start: {server.why_it_ended()}")
        time.sleep(POLL_SECONDS)
    return server


def _check_owner(cluster: Path, account: pwd.struct_passwd | None) -> None:
    owner, needed = cluster.stat().st_uid, account.pw_uid if account else os.geteuid()
    if owner != needed:
        raise Failure(
            f"{cluster} belongs to user {owner}, but Postgres would run as user {needed}. "
            f"Run Duely as the user who created it, or `chown -R {needed}` that folder."
        )


def _create_cluster(cluster: Path, launcher: Launcher) -> None:
    draft = cluster.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    launcher.hand_over(draft)
    access = ["--username=duely", "--auth-local=trust", "--auth-host=reject"]
    text = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    begun_at = launcher.log_length()
    if status := launcher.spawn("initdb", draft, *access, *text, "--no-instructions").wait():
        raise Failure(f"Postgres did not start: {why_it_ended(status, launcher.log, begun_at)}")
    draft.rename(cluster)
    # If a power cut undid the rename, the next start would discard real data as a draft.
    flush(cluster.parent)
