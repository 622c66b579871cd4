"""A service: a FastAPI app, a schema of its own, and background loops."""

from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from duely_platform.audit import entries
from duely_platform.db.database import Database
from duely_platform.db.migrate import Migrator
from duely_platform.db.shares import serving
from duely_platform.http.headers import PARTNER_HEADER, TOKEN_HEADER, is_one_of
from duely_platform.http.idempotency import Replay, answer_replay
from duely_platform.http.problems import Problem, answer_with_problems, render, unavailable
from duely_platform.http.request_id import with_request_id
from duely_platform.http.routing import new_router
from duely_platform.recovery import findings, partner_copies, watch
from duely_platform.recovery import routes as recovery_routes
from duely_platform.recovery.hold import Recovery
from duely_platform.secrets.resealing import LEFT, SealedColumn
from duely_platform.secrets.vault import Vault
from duely_platform.settings import ServiceSettings, SettingsError
from duely_platform.telemetry.metrics import measure, metrics
from duely_platform.work import stalls
from duely_platform.work.loops import Loop
from duely_platform.work.worker import Worker

VERSION = version("duely")
_PROBES = ("/healthz", "/readyz", "/metrics")


class Service:
    def __init__(self, name: str, settings: ServiceSettings, module_file: str, public_app: FastAPI | None = None):
        """`module_file` is a file beside the `migrations/` folder. Only a `public_app` is open without the token."""
        self.name = name
        self.settings = settings
        self.db = Database(settings.database_url, name)
        self.recovery = Recovery(name, self.db, settings)
        self.vault = Vault(settings.secret_key)
        self.migrations = [Path(__file__).parent / "migrations", Path(module_file).parent / "migrations"]
        self.loops: list[Loop] = []
        self.workers: list[Worker[Any, Any]] = []
        self.closers: list[Callable[[], Awaitable[object]]] = []
        self._sealed: list[SealedColumn] = []
        self.migrated = False
        self.stopping = False
        self._public = public_app is not None
        self.app = public_app or FastAPI(version=VERSION, docs_url=None, redoc_url=None, redirect_slashes=False)
        self.app.state.parts = {}
        self.provide(self.db, self.vault, self.recovery, settings)
        answer_with_problems(self.app)
        self.app.add_exception_handler(Replay, answer_replay)
        self.add_routes(self._probes())
        if not self._public:
            self.add_routes(entries.router, recovery_routes.router, partner_copies.router)
        self.keeps_sealed("idempotency_keys", "reply")
        pool = stalls.watch(name, "pool", stalls.StallClock())
        self.loops.append(Loop(f"{name}.pool", partial(stalls.look_at_pool, self.db, pool)))
        self._watch_for_restores()

    @cached_property
    def migrator(self) -> Migrator:
        """For when the service has been put together, and `migrations` is whole."""
        return Migrator(self.db, self.migrations)

    def keeps_sealed(self, table: str, column: str) -> None:
        """Name each column that holds `Vault.seal`'s output, so that it follows a change of DUELY_SECRET_KEY."""
        sealed = SealedColumn(self.db, self.vault, table, column)
        self._sealed.append(sealed)
        measure(LEFT.labels(sealed.name), sealed.left)
        if self.vault.other_labels:
            self.loops.append(sealed.loop)

    async def check_secret_key(self) -> None:
        """A lost key is declared by its name, so that a declaration which is left in place excuses no later mistake."""
        missing = {name for sealed in self._sealed for name in await sealed.missing_keys()}
        if names := ",".join(sorted(missing - set(self.settings.lost_secret_keys))):
            raise SettingsError(
                f"DUELY_SECRET_KEY: cannot open the secrets that the {self.name} has stored under {names}; "
                f"put that key back, or if it is lost for good, add {names} to DUELY_LOST_SECRET_KEYS"
            )

    def provide(self, *parts: object) -> None:
        """Make these available to routes, by their type."""
        self.app.state.parts.update({type(part): part for part in parts})

    def add_routes(self, *routers: APIRouter) -> None:
        for router in routers:
            self.app.include_router(router)

    def add_worker(self, worker: Worker[Any, Any], while_held: bool = False) -> None:
        """It claims nothing during a hold. One that may work `while_held` waits only until the witness is asked."""
        recovery = self.recovery
        worker.may_claim = lambda: recovery.asked if while_held else not recovery.held
        self.workers.append(worker)
        for loop in worker.loops:
            self.add_watched_loop(loop)

    def add_watched_loop(self, loop: Loop) -> None:
        """For a loop whose passes are short, so that one which lasts is a stall."""
        self.loops.append(loop)
        stalls.watch(self.name, loop.name.removeprefix(f"{self.name}."), loop.stall)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["path"] in _PROBES:
            serving.set(None)
        else:
            # Anyone can send the gateway this header.
            serving.set("" if self._public else Headers(scope=scope).get(PARTNER_HEADER, ""))
            refusal = self._refusal(scope)
        await (render(refusal) if refusal else self.app)(scope, receive, with_request_id(self.name, scope, send))

    def _watch_for_restores(self) -> None:
        self.db.checks.append(self.recovery.check_connection)
        for one_pass in (watch.look, watch.count_changes, watch.announce, watch.catch_up):
            self.loops.append(Loop(f"{self.name}.recovery.{one_pass.__name__}", partial(one_pass, self.recovery)))
        self.closers.append(partial(watch.count_at_stop, self.recovery))
        measure(watch.OPEN.labels(self.name), partial(findings.sql.count_open, self.db, service=self.name))

    def _refusal(self, scope: Scope) -> Problem | None:
        if not (self._public or is_one_of(Headers(scope=scope).get(TOKEN_HEADER, ""), self.settings.internal_token)):
            return Problem(401, f"the {self.name} takes calls only with the internal token; use the gateway")
        if not self.migrated:
            return unavailable(f"the {self.name} is {self.migrator.status}; try again shortly", nothing_changed=True)
        return None

    def _probes(self) -> APIRouter:
        router = new_router("")

        @router.get("/healthz")
        async def alive() -> dict[str, str]:
            if hung := stalls.hung_parts():
                raise unavailable(f"restart this process, because these parts of it hang: {', '.join(hung)}")
            return {"status": "alive"}

        @router.get("/readyz")
        async def ready() -> dict[str, str]:
            # Kafka is not asked: while it is away, the outbox takes the work.
            if self.stopping or not self.migrated:
                raise unavailable(f"the {self.name} is {'stopping' if self.stopping else self.migrator.status}")
            await self.db.check_writable()
            return {"status": "ready"}

        if not self._public:
            router.get("/metrics")(metrics)
        return router
