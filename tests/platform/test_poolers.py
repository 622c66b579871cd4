"""Behind a real PgBouncer. Its configuration is the default, but for what a test names."""

import asyncio
import re
from contextlib import AsyncExitStack

import pytest

from duely_platform.db import migrate, pool
from duely_platform.db.database import Database
from duely_platform.db.migrate import Migrator
from duely_platform.settings import SettingsError
from tests.support.pgbouncer import running_pgbouncer
from tests.support.postgres import query
from tests.support.processes import Up
from tests.support.schema import migrated
from tests.support.waiting import eventually

pytestmark = pytest.mark.long

SCHEMAS = "SELECT ARRAY(SELECT DISTINCT schemaname FROM pg_tables WHERE schemaname !~ '^(pg_|info)' ORDER BY 1)"
SESSIONS = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
SETTINGS = "SELECT ARRAY[current_setting('search_path'), current_setting('statement_timeout')]"
IGNORING = {"ignore_startup_parameters": "search_path,statement_timeout,lock_timeout"}


def test_duely_runs_in_session_mode(database_url, tmp_path, receiver):
    with running_pgbouncer(database_url) as url, Up(tmp_path, url) as duely:
        api = duely.partner()
        api.create("/v1/jobs", name="charge", http={"url": receiver.url("/charge")})
        api.until(f"/v1/runs/{api.create('/v1/runs', job='charge')['id']}", "done")
    assert query(database_url, SCHEMAS) == ["batch", "gateway", "notifier", "runner", "scheduler"]


@pytest.mark.parametrize("settings", [{}, IGNORING])
async def test_every_connection_has_its_schema_and_timeouts_and_leaves_them_to_nobody(database_url, settings):
    with running_pgbouncer(database_url, **settings) as url:
        async with migrated(url, "gateway") as db, db.transaction() as one, db.transaction() as other:
            assert [await tx.call("fetchval", SETTINGS) for tx in (one, other)] == [["gateway", "30s"]] * 2
        assert query(url, SETTINGS) == ['"$user", public', "0"]


async def test_settings_in_the_options_of_a_url_pass_the_pooler(database_url):
    with running_pgbouncer(database_url) as url:
        async with migrated(url + r"?options=-c%20work_mem%3D9MB%20--my.own-note%3Da\%20b", "gateway") as db:
            assert [await db.call("fetchval", f"SHOW {name}") for name in ("work_mem", "my.own_note")] == ["9MB", "a b"]


async def test_statements_that_an_earlier_process_prepared_are_not_in_the_way(database_url, monkeypatch):
    with running_pgbouncer(database_url, server_reset_query="", default_pool_size=2) as url:
        for _ in range(3):
            monkeypatch.setattr("asyncpg.connection._uid", 0)  # Each process numbers its statements from one.
            db = Database(url, "service")
            await db.open()
            assert await db.call("fetchval", "SELECT 7") == 7
            await db.close()


@pytest.mark.parametrize("mode", ["transaction", "statement"])
@pytest.mark.parametrize("settings", [{}, {"server_round_robin": 1}, {"default_pool_size": 1}])
async def test_a_mode_that_shares_sessions_is_refused_before_anything_is_written(database_url, mode, settings):
    with running_pgbouncer(database_url, pool_mode=mode, **settings) as url:
        await asyncio.gather(*(asyncio.to_thread(query, url, "SELECT pg_sleep(0.1)") for _ in range(2)))
        with pytest.raises(SettingsError, match=f"^DUELY_DATABASE_URL: .* a pooler in {mode} mode.*pool_mode=session"):
            async with migrated(url, "gateway"):
                pass
        assert query(database_url, SCHEMAS) == []


async def test_replicas_that_want_more_places_than_the_pooler_has_share_them(database_url):
    with running_pgbouncer(database_url) as url:
        async with AsyncExitStack() as stack:
            replicas = [await stack.enter_async_context(migrated(url, "gateway")) for _ in range(4)]
            await asyncio.gather(*(db.call("execute", "SELECT pg_sleep(0.01)") for db in replicas for _ in range(300)))
            assert query(database_url, SESSIONS) == 20


async def test_a_replica_gets_a_place_from_one_that_is_idle_or_never_rests(database_url, monkeypatch):
    async def keep_busy(db):
        while True:
            await db.call("execute", "SELECT pg_sleep(0.02)")

    with running_pgbouncer(database_url, default_pool_size=2) as url:
        async with migrated(url, "gateway") as first, migrated(url, "gateway") as second:
            async with first.transaction(), first.transaction():
                pass
            await second.call("execute", "SELECT")

            monkeypatch.setattr(pool, "POOLER_LIFE_SECONDS", 1)
            busy = [asyncio.create_task(keep_busy(second)) for _ in range(2)]
            await eventually(lambda: query(database_url, f"{SESSIONS} AND wait_event = 'PgSleep'") == 2)
            await first.call("execute", "SELECT")
            for task in busy:
                assert task.cancel()


@pytest.mark.parametrize("settings", [{}, {"application_name_add_host": 1}])
async def test_an_upgrade_waits_for_the_older_release_and_not_for_the_poolers_idle_connections(
    database_url, tmp_path, monkeypatch, settings
):
    monkeypatch.setattr(migrate, "QUIET_SECONDS", 0.3)
    (folder := tmp_path / "package/migrations").mkdir(parents=True)

    async def release(number):
        (folder / f"000{number}_change.sql").write_text(f"CREATE TABLE table_{number} ()")
        migrator = Migrator(db := Database(url, "service"), [folder])
        await migrator.open()
        stack.push_async_callback(db.close)
        return migrator, db

    with running_pgbouncer(database_url, **settings) as url:
        async with AsyncExitStack() as stack:
            migrator, old = await release(1)
            await migrator.migrate()
            async with AsyncExitStack() as held:
                for _ in range(6):
                    await held.enter_async_context(old.transaction())
                migrator, new = await release(2)
                upgrade = asyncio.create_task(migrator.migrate())
                await eventually(lambda: query(database_url, "SELECT until - since > '1 s' FROM service.upgrades"))
                assert "waiting for an older release" in migrator.status
            await old.close()
            await eventually(upgrade.done)
            assert await new.call("fetchval", "SELECT count(*) FROM table_2") == 0
            assert query(database_url, SESSIONS) >= 6


async def test_tables_that_a_pooler_put_in_public_are_not_hidden_by_an_empty_schema(database_url, request):
    # What release 0.1.0 left, without its search_path.
    db = Database(database_url, "public")
    await db.open()
    await db.call("execute", "CREATE SCHEMA gateway; CREATE TABLE migrations (name text, applied_at timestamptz)")
    for name, package in {"duely_chassis": "libs/duely_platform", "duely_gateway": "services/duely_gateway"}.items():
        await db.call("execute", (request.config.rootpath / package / "migrations/0001_initial.sql").read_text())
        await db.call("execute", f"INSERT INTO migrations VALUES ('{name}/0001_initial', now())")
    partners = await db.call("fetchval", "SELECT 'partners'::regclass::oid")
    await db.close()

    with pytest.raises(SettingsError, match="the gateway's tables are in the schema public") as refusal:
        async with migrated(database_url, "gateway"):
            pass
    assert query(database_url, SCHEMAS) == ["public"]

    for statement in re.findall(r"(?:DROP|ALTER|CREATE) [^;]+", str(refusal.value)):
        query(database_url, statement)
    async with migrated(database_url, "gateway") as db:
        assert await db.call("fetchval", "SELECT 'partners'::regclass::oid") == partners


async def test_another_programs_table_of_migrations_is_no_obstacle(database_url):
    query(database_url, "CREATE TABLE migrations AS SELECT 1 AS version")
    async with migrated(database_url, "gateway"):
        assert query(database_url, SCHEMAS) == ["gateway", "public"]
