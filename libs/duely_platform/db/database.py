"""A service's own Postgres schema: its connections and transactions."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from typing import Any

from duely_platform.db import gate
from duely_platform.db.dry_run import current_dry_run
from duely_platform.db.pool import Pool
from duely_platform.db.primary import Primary, Session
from duely_platform.db.shares import Shares, serving
from duely_platform.db.stall import Stall
from duely_platform.db.url import parse_url

log = logging.getLogger(__name__)

POOL_SIZE = 10
STATEMENT_SECONDS = 30
# Shorter, so that a wait for a lock is an outage and does not count against the statement.
LOCK_SECONDS = 20
# A frozen replica gives its locks up after this long.
IDLE_TRANSACTION_SECONDS = 15
# Below the timeout of the chart's readiness probe.
PROBE_SECONDS = 4

# A real commit, as nothing less shows a full disk, or a synchronous standby that is missing.
_PROBE = "UPDATE migration_ledger SET position = position WHERE name = (SELECT min(name) FROM migration_ledger)"

_BY_INDEX = "; ".join(
    f"SET LOCAL {setting}"
    for setting in (
        "plan_cache_mode = force_generic_plan",
        "enable_seqscan = off",
        "enable_bitmapscan = off",
        "enable_mergejoin = off",
    )
)


class _RollBack(Exception):
    """Ends the transaction of a dry run."""


class Transaction:
    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self.signals: set[str] = set()

    def wake(self, signal: str) -> None:
        """Set `Database.signal(signal)` once this transaction has committed."""
        self.signals.add(signal)

    async def call(self, method: str, *args: Any) -> Any:
        return await getattr(self.connection, method)(*args)


class Database:
    def __init__(self, url: str, schema: str) -> None:
        self.url = url
        self.schema = schema
        # What each new connection must pass, after the check that `open` is given.
        self.checks: list[Callable[[Transaction], Awaitable[None]]] = []
        self._stall = Stall()
        self._shares = Shares()
        self._probe: asyncio.Task[Any] | None = None
        self._signals: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._settings = {
            "search_path": schema,
            "timezone": "UTC",
            "statement_timeout": f"{STATEMENT_SECONDS}s",
            "lock_timeout": f"{LOCK_SECONDS}s",
            "idle_in_transaction_session_timeout": f"{IDLE_TRANSACTION_SECONDS}s",
            # Postgres soon drops the session of a process or a machine that has gone, which an upgrade would wait for.
            "client_connection_check_interval": "1s",
            "tcp_keepalives_idle": "30",
            "tcp_keepalives_interval": "5",
            # The locking here relies on each statement seeing what was committed before it.
            "default_transaction_isolation": "read committed",
            # A plan cached while a queue was empty would scan it once it is full.
            "plan_cache_mode": "force_custom_plan",
            "jit": "off",
        }

    async def open(self, version: int = 0, check: Callable[[Transaction], Awaitable[None]] | None = None) -> None:
        """Connections are made on demand, so this succeeds while Postgres is away. Each new one must pass `check`.

        `version` goes into the connections' name, where a later release's migrator looks for it.
        """

        async def check_session(session: Session) -> None:
            for one in [check, *self.checks] if check else self.checks:
                await one(Transaction(session.connection))

        url = parse_url(self.url)
        if url.asks_for_channel_binding:
            log.warning("DUELY_DATABASE_URL: Duely has no channel_binding, and uses sslmode=verify-full in its place")
        self._primary = Primary(url, f"duely-{self.schema} v{version}")
        connect = partial(self._primary.connect, self._settings, command_timeout=STATEMENT_SECONDS + 5)
        self._pool = Pool(connect, check_session, POOL_SIZE, self._stall)

    @asynccontextmanager
    async def patient_connection(self) -> AsyncIterator[Transaction]:
        """One outside the pool, on which a statement may take an hour."""
        settings = self._settings | {"statement_timeout": "0", "lock_timeout": "0"}
        session = await self._primary.connect(settings, command_timeout=3600, statement_cache_size=0)
        with self._pool.watching(session):
            yield Transaction(session.connection)

    async def close(self) -> None:
        await self._pool.close()

    def stalled_seconds(self) -> float:
        """For how long callers have been asking for a connection without any getting one. 0 when nobody waits."""
        return self._stall.seconds()

    async def check_writable(self) -> None:
        """Raise an outage unless a write commits. Callers share one, so that probes cannot take up the pool."""
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self.call("execute", _PROBE))
            # It may fail after every caller has left, which asyncio would log.
            self._probe.add_done_callback(lambda probe: probe.cancelled() or probe.exception())
        async with asyncio.timeout(PROBE_SECONDS):
            await asyncio.shield(self._probe)

    def signal(self, name: str) -> asyncio.Event:
        """Wakes a loop of this process early. Other replicas find the same work by polling."""
        return self._signals[name]

    @asynccontextmanager
    async def transaction(self, *, by_index: bool = False) -> AsyncIterator[Transaction]:
        """`by_index` is for a hot path in which every statement has one sound plan, whatever the tables hold.

        Each is then planned once and for all, to look its rows up in an index.
        """
        async with self._lend() as connection:
            gate.check()
            tx = Transaction(connection)
            if current_dry_run.get():
                with suppress(_RollBack):
                    async with connection.transaction():
                        yield tx
                        raise _RollBack
                return
            async with connection.transaction():
                if by_index:
                    await connection.execute(_BY_INDEX)
                yield tx
        for name in tx.signals:
            self._signals[name].set()

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Transaction]:
        """For several reads that must show one moment."""
        async with (
            self._lend() as connection,
            connection.transaction(isolation="repeatable_read", readonly=True),
        ):
            yield Transaction(connection)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Transaction]:
        """For several statements that must reach one server, each as a transaction of its own."""
        async with self._lend() as connection:
            yield Transaction(connection)

    async def call(self, method: str, *args: Any) -> Any:
        """Run one statement as a transaction of its own."""
        if current_dry_run.get():
            async with self.transaction() as tx:
                return await tx.call(method, *args)
        async with self._lend() as connection:
            gate.check()
            return await getattr(connection, method)(*args)

    def _lend(self) -> AbstractAsyncContextManager[Any]:
        partner = serving.get()
        return self._pool.lend() if partner is None else self._lend_in_turn(partner)

    @asynccontextmanager
    async def _lend_in_turn(self, partner: str) -> AsyncIterator[Any]:
        async with self._shares.turn(partner), self._pool.lend() as connection:
            yield connection
