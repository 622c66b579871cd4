"""Duely as its users run it: `duely up`, or `duely serve` processes joined by Kafka."""

import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import httpx

from tests.support.ports import free_port
from tests.support.postgres import query
from tests.support.waiting import PATIENCE, wait_for

DUELY = str(Path(sys.executable).with_name("duely"))
ROOT = Path(__file__).parents[2]
SERVICES = ("runner", "scheduler", "notifier", "batch", "gateway")
SECRETS = {
    "DUELY_ADMIN_TOKEN": "admin-token-of-the-tests",
    "DUELY_INTERNAL_TOKEN": "internal-token-of-the-tests",
    "DUELY_SECRET_KEY": "secret-key-of-the-tests",
}


def environment(**settings):
    """This machine's environment, with these as Duely's only settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("DUELY_") or name == "DUELY_CACHE"}
    return {**kept, "PYTHONPATH": str(ROOT), "PYTHONFAULTHANDLER": "1", **settings}


class Process:
    def __init__(self, command, env, log, port):
        self.command, self.env, self.log = command, env, log
        self.url = f"http://127.0.0.1:{port}"
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(self.command, env=self.env, stdout=log, stderr=log, stdin=subprocess.DEVNULL)
        return self

    def answers(self, path):
        assert self.popen.poll() is None, f"{self.command} exited:\n{self.output()[-4000:]}"
        try:
            return httpx.get(self.url + path, trust_env=False, verify=False).status_code == 200
        except httpx.TransportError:
            return False

    def ready(self):
        wait_for(lambda: self.answers("/readyz"), timeout=90)
        return self

    def output(self):
        return self.log.read_text(errors="replace")

    def signal(self, number):
        self.popen.send_signal(number)

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def stop(self):
        self.signal(signal.SIGCONT)
        self.popen.terminate()
        return self.popen.wait(60)


class Api(httpx.Client):
    """A client with one key. `call` asserts the status, and returns the JSON."""

    def __init__(self, url, key, id=None):
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=url, headers=headers, trust_env=False, timeout=60, verify=False)
        self.key, self.id = key, id

    def call(self, method, path, json=None, expect=(200, 201, 202, 204), **params):
        reply = self.request(method, path, json=json, params=params or None)
        assert reply.status_code in (expect if isinstance(expect, tuple) else (expect,)), reply.text
        return reply.json() if reply.content else None

    def read(self, path, **params):
        return self.call("GET", path, **params)

    def create(self, path, **fields):
        return self.call("POST", path, fields, expect=201)

    def items(self, path, **params):
        page = self.read(path, limit=1000, **params)
        items = page["items"]
        while page.get("next_cursor"):
            page = self.read(path, limit=1000, cursor=page["next_cursor"], **params)
            items += page["items"]
        return items

    def until(self, path, *states, timeout=PATIENCE):
        """The resource at `path`, once it is in one of these states."""
        seen = {}
        try:
            wait_for(lambda: seen.update(self.read(path)) or seen["state"] in states, timeout)
        except AssertionError as error:
            raise AssertionError(f"{path} never reached {states}: {seen}") from error
        return seen


class Deployment:
    def __init__(self, folder, database_url, settings):
        self.folder, self.database_url = folder, database_url
        self.objects = folder / "objects"
        self.objects.mkdir(parents=True, exist_ok=True)
        self.env = environment(
            **{
                **SECRETS,
                "DUELY_DATABASE_URL": database_url,
                "DUELY_OBJECT_STORE": self.objects.as_uri(),
                "DUELY_EGRESS_ALLOW": "127.0.0.0/8",
                **settings,
            }
        )
        self.processes = []
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.admin = Api(self.url, SECRETS["DUELY_ADMIN_TOKEN"])
        self._clients = [self.admin]

    def spawn(self, arguments, port, duely=DUELY, **settings):
        log = self.folder / f"{len(self.processes)}-{'-'.join(arguments[:2])}.log"
        self.processes.append(Process([duely, *arguments, "--port", str(port)], {**self.env, **settings}, log, port))
        return self.processes[-1]

    def partner(self, **fields):
        created = self.admin.create("/v1/admin/partners", **{"name": f"partner-{uuid.uuid4()}", **fields})
        self._clients.append(Api(self.url, created["api_key"], created["id"]))
        return self._clients[-1]

    def with_role(self, api, role, **fields):
        """The same partner, with a new key."""
        key = api.create("/v1/keys", **{"role": role, "name": f"{role} key", **fields})
        self._clients.append(Api(self.url, key["api_key"], api.id))
        self._clients[-1].key_id = key["id"]
        return self._clients[-1]

    def query(self, sql):
        """The first value of the first row. Each service's tables are in the schema of its name."""
        return query(self.database_url, sql)

    def __enter__(self):
        try:
            for process in self.processes:
                process.ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        for process in self.processes:
            process.kill()
            print(f"--- {process.log.name}\n{process.output()[-3000:]}")


class Up(Deployment):
    """`with Up(tmp_path, database_url, DUELY_LEASE="2") as duely`. Its one process is `duely.process`."""

    def __init__(self, folder, database_url, **settings):
        super().__init__(folder, database_url, settings)
        self.process = self.spawn(["up", "--data", str(folder / "data")], self.port)


class Cluster(Deployment):
    """One `duely serve` for each of `services`, as `cluster["runner"]`, on topics of its own."""

    def __init__(self, folder, database_url, kafka, services=SERVICES, **settings):
        self.prefix = f"duely-{uuid.uuid4().hex[:8]}."
        ports = {name: free_port() for name in SERVICES if name != "gateway"}
        wiring = {f"DUELY_{name.upper()}_URL": f"http://127.0.0.1:{port}" for name, port in ports.items()}
        bus = {
            "DUELY_KAFKA_BOOTSTRAP": kafka.bootstrap,
            "DUELY_KAFKA_TOPIC_PREFIX": self.prefix,
            "DUELY_KAFKA_PARTITIONS": "2",
        }
        super().__init__(folder, database_url, {**wiring, **bus, **settings})
        self.ports = {**ports, "gateway": self.port}
        self._first = {name: self.spawn(["serve", name], self.ports[name]) for name in services}

    def __getitem__(self, name):
        return self._first[name]

    def replica(self, name, **settings):
        """Another process of a service. The gateway goes on calling the first."""
        return self.spawn(["serve", name], free_port(), **settings)
