"""Postgres servers on loopback TCP: one alone, or a primary with a synchronous standby that can take its place."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from duely_cli.local.conda import install
from tests.support.ports import free_port
from tests.support.postgres import query
from tests.support.waiting import wait_for

SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 200
autovacuum_naptime = 10s
wal_keep_size = 256MB
# These are crashed by a signal, which loses nothing that the kernel holds and leaves shared memory behind.
fsync = off
dynamic_shared_memory_type = mmap
"""


def unprivileged():
    """Arguments for `subprocess`. Postgres and PgBouncer refuse to run as root."""
    nobody = pwd.getpwnam("nobody")
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
    return {**account, "cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}, "stdin": subprocess.DEVNULL}


def hand_over(path):
    if os.geteuid() == 0:
        shutil.chown(path, "nobody")
    return path


def program(name):
    return install("postgres", ["postgresql 18.*"]) / "bin" / name


def _run(name, *arguments):
    done = subprocess.run([program(name), *arguments], capture_output=True, text=True, **unprivileged())
    assert done.returncode == 0, done.stderr


class Server:
    def __init__(self, data):
        self.data, self.port, self.popen = data, free_port(), None
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"postgresql://duely@{self.address}/postgres"

    def create(self):
        _run("initdb", "-D", self.data, "-U", "duely", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        with (self.data / "postgresql.conf").open("a") as file:
            file.write(SETTINGS)

    def start(self):
        log = self.data.with_suffix(".log")
        with log.open("ab") as output:
            command = [program("postgres"), "-D", self.data, "-p", str(self.port)]
            self.popen = subprocess.Popen(
                command, stdout=output, stderr=output, start_new_session=True, **unprivileged()
            )

        def answers():
            assert self.popen.poll() is None, f"Postgres has stopped:\n{log.read_text()[-3000:]}"
            return subprocess.run([program("pg_isready"), "--quiet", "-d", self.url]).returncode == 0

        wait_for(answers)

    def configure(self, name, value):
        query(self.url, f"ALTER SYSTEM SET {name} = '{value}'")
        query(self.url, "SELECT pg_reload_conf()")
        wait_for(lambda: query(self.url, f"SHOW {name}") == value)

    def freeze(self):
        """Its connections stay open and its port takes new ones, but nothing answers: a machine that is cut off."""
        self._signal(signal.SIGSTOP)

    def kill(self):
        """A crash. It does nothing to a server that is down."""
        if self.popen:
            self._signal(signal.SIGKILL)
            self.popen.wait()
            self.popen = None

    def _signal(self, number):
        self.popen.send_signal(signal.SIGSTOP)  # so that it starts no child meanwhile
        children = subprocess.run(["pgrep", "-P", str(self.popen.pid)], capture_output=True).stdout.split()
        for pid in children:
            with suppress(ProcessLookupError):
                os.kill(int(pid), number)
        self.popen.send_signal(number)


class Pair:
    """`url` names both servers. `primary` and `standby` change places at a promotion."""

    def __init__(self, primary, standby):
        self.primary, self.standby = primary, standby
        self.url = f"postgresql://duely@{primary.address},{standby.address}/postgres"

    def promote(self):
        """Kill or freeze the primary first. The new one commits alone until `rejoin`."""
        self.standby.configure("synchronous_standby_names", "")
        assert query(self.standby.url, "SELECT pg_promote()")
        self.primary, self.standby = self.standby, self.primary

    def fall_behind(self):
        """The standby gets no more of the WAL, and the primary commits without it."""
        self.primary.configure("synchronous_standby_names", "")
        self.standby.configure("primary_conninfo", "")
        wait_for(lambda: not query(self.primary.url, "SELECT count(*) FROM pg_stat_replication"))

    def take_base_backup(self):
        """In the standby's place. Returns a function that kills the primary, and replays its WAL up to a time."""
        self.standby.kill()
        shutil.rmtree(self.standby.data)
        _run("pg_basebackup", "-D", self.standby.data, "-d", self.primary.url, "--checkpoint=fast", "--no-sync")

        def recover_to(moment):
            self.primary.kill()
            with (self.standby.data / "postgresql.auto.conf").open("a") as file:
                print(f"restore_command = 'cp {self.primary.data}/pg_wal/%f %p'", file=file)
                print(f"recovery_target_time = '{moment}'\nrecovery_target_action = promote", file=file)
            (self.standby.data / "recovery.signal").touch()
            self.standby.start()
            wait_for(lambda: not query(self.standby.url, "SELECT pg_is_in_recovery()"))
            self.primary, self.standby = self.standby, self.primary

        return recover_to

    def rejoin(self):
        """Make the standby anew from the primary. From then on, a promotion loses no commit."""
        self.standby.kill()
        shutil.rmtree(self.standby.data, ignore_errors=True)
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"]
        _run("pg_basebackup", "-D", self.standby.data, "-d", self.primary.url, *options)
        self.standby.start()
        self.primary.configure("synchronous_standby_names", "*")
        in_step = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"
        wait_for(lambda: query(self.primary.url, in_step))
        written = query(self.primary.url, "SELECT pg_current_wal_flush_lsn()::text")
        wait_for(lambda: query(self.primary.url, f"{in_step} AND replay_lsn >= '{written}'"))


@contextmanager
def _servers(*names):
    with tempfile.TemporaryDirectory(prefix="duely-postgres-") as folder:
        servers = [Server(hand_over(Path(folder)) / name) for name in names]
        try:
            servers[0].create()
            servers[0].start()
            yield servers
        finally:
            for server in servers:
                server.kill()


@contextmanager
def running_server():
    with _servers("data") as (server,):
        yield server


@contextmanager
def running_pair():
    with _servers("first", "second") as servers:
        pair = Pair(*servers)
        pair.rejoin()
        yield pair
