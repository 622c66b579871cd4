"""Puts the runner together."""

from functools import partial

from duely_bus.connect import connect
from duely_bus.inbox import Inbox
from duely_bus.transport import Transport
from duely_contracts.topics import ACTIVATIONS, BATCH_RECORDS
from duely_hosting.plugins import load_plugins
from duely_outbound.client import Client
from duely_outbound.guard import Guard
from duely_platform.db.sql import load_sql
from duely_platform.service import Service
from duely_platform.work.loops import Loop
from duely_platform.work.retention import add_retention_loop
from duely_platform.work.worker import Worker
from duely_runner import gauges
from duely_runner.calls import call_contract
from duely_runner.jobs import internal_routes as internal_job_routes
from duely_runner.jobs import preview
from duely_runner.jobs import routes as job_routes
from duely_runner.queue import closing, intake, moves, overlap, waking
from duely_runner.queue.leases import RunQueue
from duely_runner.restores import recall, sweep
from duely_runner.runs import bulk_routes, decision_routes, report_routes
from duely_runner.runs import internal_routes as internal_run_routes
from duely_runner.runs import routes as run_routes
from duely_runner.settings import RunnerSettings


def build(settings: RunnerSettings, transport: Transport) -> Service:
    load_plugins(settings.handlers)
    service = Service("runner", settings, __file__)
    service.keeps_sealed("jobs", "secrets")
    db, unless_held = service.db, service.recovery.unless_held
    guard = Guard(settings.egress_allow)
    client = Client(guard)
    service.provide(guard)
    service.closers.append(client.close)
    service.add_routes(bulk_routes.router)  # first, or /totals would be taken for a run's id
    service.add_routes(job_routes.router, run_routes.router, internal_job_routes.router, internal_run_routes.router)
    service.add_routes(decision_routes.router, report_routes.router, preview.router)
    service.app.webhooks.include_router(call_contract.router)
    queue = RunQueue(db, service.vault, client, settings.lease)
    wake = db.signal(moves.READY)
    service.add_worker(Worker("runner.runs", queue, slots=settings.runner_slots, lease=settings.lease, wake=wake))
    service.loops.append(Loop("runner.release", partial(overlap.release_once, db), db.signal(moves.RELEASE)))
    service.loops.append(Loop("runner.wake", unless_held(waking.Waker(db).one_pass), db.signal(moves.WAKE)))
    service.loops.append(Loop("runner.closing", unless_held(partial(closing.end_some, db)), db.signal(closing.SIGNAL)))
    service.loops.append(Loop("runner.doubts", unless_held(sweep.Sweep(db, service.recovery).one_pass)))
    retention = load_sql(__file__, "runs/retention")
    activations = Inbox("activations", ACTIVATIONS, intake.take_activations, removed_before=retention.removed_before)
    records = Inbox("records", BATCH_RECORDS, intake.take_records, removed_before=retention.removed_before)
    connect(service, transport, [activations, records], recalls=recall.RECALLS)
    service.recovery.catch_up_steps.append(partial(recall.finish_catching_up, db))
    gauges.register(db, settings.job_metrics)
    add_retention_loop(service, retention.remove_ended_runs, retention.remove_jobs_of_closed, recall.sql.remove_old)
    return service
