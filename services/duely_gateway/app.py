"""Puts the gateway together."""

from functools import partial

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline
from starlette.routing import Route

from duely_contracts.recovery import tell_runner
from duely_gateway.access import account_routes, routes, store
from duely_gateway.access.gate import Gate
from duely_gateway.access.partner_sync import PartnerSync
from duely_gateway.audit import routes as audit
from duely_gateway.audit.log import AuditLog
from duely_gateway.console import routes as console
from duely_gateway.proxy import job_deletion
from duely_gateway.proxy.openapi_document import Document
from duely_gateway.proxy.routes import Proxy
from duely_gateway.proxy.upstream import Upstream
from duely_gateway.recovery import routes as recovery
from duely_gateway.recovery.comparison import Comparison
from duely_gateway.recovery.overview import Overview
from duely_gateway.settings import GatewaySettings
from duely_platform.service import VERSION, Service
from duely_platform.telemetry.metrics import metrics
from duely_platform.work.loops import Loop
from duely_platform.work.retention import add_retention_loop


def build(settings: GatewaySettings) -> Service:
    token = settings.internal_token[0]
    runner = Upstream("runner", settings.runner_url, token, ("jobs", "runs"))
    scheduler = Upstream("scheduler", settings.scheduler_url, token, ("schedules",))
    notifier = Upstream("notifier", settings.notifier_url, token, ("subscriptions", "deliveries"))
    upstreams = [runner, scheduler, notifier, Upstream("batch", settings.batch_url, token, ("batches",))]
    app = _public_app()
    service = Service("gateway", settings, __file__, app)
    app.add_middleware(Gate, db=service.db, settings=settings)

    partner_sync = PartnerSync(service.db, upstreams)
    service.provide(AuditLog(service.db, upstreams))
    service.provide(partner_sync, job_deletion.JobServices(runner, {"schedule": scheduler, "subscription": notifier}))
    service.loops.append(partner_sync.loop)
    service.add_routes(account_routes.router, routes.router, audit.of_partner, audit.of_operator, recovery.router)
    comparison = Comparison(service.recovery, upstreams, partner_sync)
    overview = Overview(service.recovery, runner, upstreams[1:], comparison)
    service.provide(overview)
    service.loops.append(Loop("gateway.recovery.compare", overview.watch))
    service.recovery.announce = partial(tell_runner, settings.runner_url, token)
    service.recovery.catch_up_steps.append(comparison.catch_up)
    add_retention_loop(service, store.sql.remove_closed)
    service.closers += [upstream.close for upstream in upstreams]

    # These routes go first, so that the merged OpenAPI document hides FastAPI's own.
    app.router.routes[:0] = [
        *job_deletion.router.routes,
        *(route for upstream in upstreams for route in Proxy(upstream).routes()),
        Route("/openapi.json", Document(app.openapi, upstreams).serve),
        *console.routes(),
    ]
    return service


def _public_app() -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="Duely",
        version=VERSION,
        redoc_url=None,
        redirect_slashes=False,
        static_url="/docs/static",
        # The validator's badge is an image from another site.
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.get("/metrics", include_in_schema=False)(metrics)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("/docs")

    return app
