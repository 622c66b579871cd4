"""A real Postgres for tests: in a container where Docker answers, and otherwise the one that `duely up` embeds."""

import asyncio
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg

from duely_cli.local.postgres import embedded_postgres
from tests.support.docker import docker_answers
from tests.support.waiting import wait_for


def query(url, sql):
    """Run one statement and return its first value. It has its own thread, so async tests can call it too."""
    assert url, "without a URL, asyncpg would try whatever listens on its default port"

    async def run():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetchval(sql)
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


async def rows_read(db, table, by_index="idx_tup_read"):
    """How many rows of tables with such a name have been read. `idx_tup_fetch` leaves out what an index alone gave.

    Reopens `db`, since a connection reports as it closes.
    """
    await db.close()
    connected = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name <> ''"
    wait_for(lambda: query(db.url, connected) == 0)
    await db.open()
    scanned = f"SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE relname LIKE '{table}'"
    indexed = f"SELECT sum({by_index}) FROM pg_stat_user_indexes WHERE relname LIKE '{table}'"
    return query(db.url, f"SELECT ({scanned}) + ({indexed})")


@dataclass(frozen=True)
class Postgres:
    url: str

    def new_database(self):
        """Create an empty database and return its URL."""
        name = f"test_{uuid.uuid4().hex}"
        query(self.url, f"CREATE DATABASE {name}")
        return urlsplit(self.url)._replace(path=f"/{name}").geturl()

    def drop_database(self, url):
        query(self.url, f"DROP DATABASE IF EXISTS {urlsplit(url).path[1:]} WITH (FORCE)")


@contextmanager
def running_postgres():
    if docker_answers():
        from testcontainers.postgres import PostgresContainer

        with PostgresContainer("postgres:18", driver=None).with_command("-c max_connections=200") as container:
            yield Postgres(container.get_connection_url())
    else:
        with tempfile.TemporaryDirectory(prefix="duely-test-") as data, embedded_postgres(Path(data)) as url:
            yield Postgres(url)
