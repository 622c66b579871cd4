"""A real primary, and a streaming standby that is promoted."""

import asyncio
import socket
from contextlib import asynccontextmanager, suppress

import httpx
import pytest

from duely_platform.db import database, pool, primary
from duely_platform.db.errors import is_outage
from tests.support.ports import free_port
from tests.support.postgres import Postgres, query
from tests.support.processes import Up
from tests.support.schema import migrated
from tests.support.standby import running_pair
from tests.support.waiting import eventually, wait_for

pytestmark = pytest.mark.long

PORT = "SELECT inet_server_port()"
SESSIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name ~ '^duely-'"


@pytest.fixture(scope="module")
def servers():
    with running_pair() as pair:
        yield pair


@pytest.fixture
def pair(servers):
    if not query(servers.primary.url, "SELECT count(*) FROM pg_stat_replication"):
        servers.rejoin()
    return servers


@pytest.fixture
def url_of(pair):
    """The URL of a new database, on these addresses."""
    name = Postgres(pair.primary.url).new_database().rpartition("/")[2]
    return lambda *addresses: f"postgresql://duely@{','.join(addresses)}/{name}"


@asynccontextmanager
async def address_of(route):
    """One address. Each new connection goes to `route["port"]` and stays there, as when a name in DNS is moved."""

    async def copy(reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", route["port"])
        await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client))

    async with await asyncio.start_server(relay, "127.0.0.1", port := free_port()):
        yield f"127.0.0.1:{port}"


async def can_write(db):
    try:
        await db.check_writable()
    except Exception as error:
        assert is_outage(error)
        return False
    return True


async def test_the_primary_is_found_after_a_standby_a_host_that_is_down_and_a_silent_one(pair, url_of):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        others = [pair.standby.address, f"127.0.0.1:{free_port()}", f"127.0.0.1:{silent.getsockname()[1]}"]
        async with migrated(url_of(*others, pair.primary.address) + "?connect_timeout=2", "gateway") as db:
            assert set(await asyncio.gather(*(db.call("fetchval", PORT) for _ in range(30)))) == {pair.primary.port}
            await eventually(lambda: query(pair.standby.url, SESSIONS) == 0)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):  # It was tried only once.
            silent.accept()


async def test_with_no_primary_the_outage_says_what_each_host_did(pair):
    down = f"127.0.0.1:{free_port()}"
    with pytest.raises(ConnectionError, match=f"^{pair.standby.address}: it is read-only; {down}: ConnectionRefused"):
        async with migrated(f"postgresql://duely@{pair.standby.address},{down}/postgres", "gateway"):
            pass


async def test_it_cannot_write_while_commits_wait_for_a_standby(pair, url_of, monkeypatch):
    monkeypatch.setattr(database, "PROBE_SECONDS", 0.5)
    async with migrated(url_of(pair.primary.address), "gateway") as db:
        await eventually(lambda: can_write(db))
        pair.standby.kill()
        assert not any(await asyncio.gather(*(can_write(db) for _ in range(2 * database.POOL_SIZE))))
        assert await db.call("fetchval", PORT) == pair.primary.port  # The probes have left it connections.
        pair.standby.start()
        await eventually(lambda: can_write(db))


async def test_it_leaves_a_server_that_turns_read_only_and_follows_the_address(pair, url_of):
    old, route = pair.primary, {"port": pair.primary.port}
    async with address_of(route) as address, migrated(url_of(address), "gateway") as db:
        async with db.transaction(), db.transaction(), db.transaction():
            pass
        old.configure("default_transaction_read_only", "on")
        assert not await can_write(db)
        await eventually(lambda: query(old.url, SESSIONS) == 0)
        with pytest.raises(ConnectionError, match="it is read-only"):
            await db.call("fetchval", PORT)

        pair.promote()
        route["port"] = pair.primary.port
        assert await can_write(db)
        assert await db.call("fetchval", PORT) == pair.primary.port != old.port


@pytest.mark.parametrize("hosts", ["both", "one that moves"])
async def test_connections_to_a_silent_primary_end_when_the_standby_is_promoted(pair, url_of, hosts, monkeypatch):
    monkeypatch.setattr(database, "STATEMENT_SECONDS", 600)  # No timeout comes to the rescue.
    monkeypatch.setattr(database, "PROBE_SECONDS", 0.5)
    monkeypatch.setattr(primary, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(pool, "SUSPECT_SECONDS", 0.5)
    route = {"port": pair.primary.port}
    async with address_of(route) as address:
        addresses = [pair.primary.address, pair.standby.address] if hosts == "both" else [address]
        async with migrated(url_of(*addresses), "gateway") as db:
            hold = "SELECT pg_sleep(600)"
            hung = asyncio.gather(
                *(db.call("execute", hold) for _ in range(database.POOL_SIZE)), return_exceptions=True
            )
            await eventually(lambda: query(pair.primary.url, f"{SESSIONS} AND query = '{hold}'") == database.POOL_SIZE)
            pair.primary.freeze()
            assert not await can_write(db)

            pair.promote()
            route["port"] = pair.primary.port
            await eventually(hung.done)
            assert all(is_outage(error) for error in hung.result())
            await eventually(lambda: can_write(db))
            assert await db.call("fetchval", PORT) == pair.primary.port
        pair.standby.kill()


def test_duely_is_unready_after_a_crash_and_goes_on_with_the_promoted_standby(pair, url_of, tmp_path, receiver):
    with Up(tmp_path, url_of(pair.standby.address, pair.primary.address)) as duely:
        api = duely.partner()
        job = api.create("/v1/jobs", name="charge", http={"url": receiver.url("/charge")})

        def run():
            return api.until(f"/v1/runs/{api.create('/v1/runs', job=job['name'])['id']}", "done")

        before = run()
        pair.primary.kill()
        assert httpx.get(f"{duely.url}/readyz", trust_env=False, timeout=60).status_code == 503
        assert duely.process.answers("/healthz")
        wait_for(lambda: f"{pair.standby.address}: it is read-only" in duely.process.output())

        pair.promote()
        duely.process.ready()
        assert api.read(f"/v1/runs/{before['id']}") == before
        run()
        assert len(receiver.calls) == 2
