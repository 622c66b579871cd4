"""Puts the notifier together."""

from functools import partial

from duely_bus.connect import connect
from duely_bus.inbox import Inbox
from duely_bus.transport import Transport
from duely_contracts.job_directory import JobDirectory
from duely_contracts.topics import EVENTS
from duely_hosting.plugins import load_plugins
from duely_notifier import gauges, recovery
from duely_notifier.channels import event_contract
from duely_notifier.channels.mail import Mail
from duely_notifier.channels.send import Channels
from duely_notifier.channels.webhook import Webhooks
from duely_notifier.deliveries import backlog, intake
from duely_notifier.deliveries import routes as delivery_routes
from duely_notifier.deliveries.queue import SIGNAL, Deliveries
from duely_notifier.deliveries.shares import SLOTS
from duely_notifier.settings import NotifierSettings
from duely_notifier.subscriptions import job_uses, standing, trial_route
from duely_notifier.subscriptions import routes as subscription_routes
from duely_outbound.client import Client
from duely_outbound.guard import Guard
from duely_platform.db.sql import load_sql
from duely_platform.service import Service
from duely_platform.work.loops import Loop
from duely_platform.work.retention import add_retention_loop
from duely_platform.work.worker import Worker


def build(settings: NotifierSettings, transport: Transport) -> Service:
    load_plugins(settings.handlers)
    service = Service("notifier", settings, __file__)
    service.keeps_sealed("subscriptions", "secret")
    service.keeps_sealed("subscriptions", "credentials")
    guard = Guard(settings.egress_allow)
    client = Client(guard)
    jobs = JobDirectory(settings.runner_url, settings.internal_token[0])
    service.provide(guard, jobs)
    service.closers += [client.close, jobs.close]
    service.add_routes(
        subscription_routes.router, trial_route.router, delivery_routes.router, job_uses.router, standing.router
    )
    service.loops.append(job_uses.watch(service.db, jobs))
    service.app.webhooks.include_router(event_contract.router)
    mail = Mail(settings.smtp_url, settings.smtp_from, settings.public_url)
    channels = Channels(Webhooks(client, service.vault, settings.public_url), mail)
    service.provide(channels)
    queue = Deliveries(service.db, channels, settings.lease)
    wake = service.db.signal(SIGNAL)
    service.add_worker(Worker("notifier.deliveries", queue, slots=SLOTS, lease=settings.lease, wake=wake))
    connect(service, transport, [Inbox("events", EVENTS, intake.store, sift=intake.sift)])
    service.recovery.catch_up_steps.append(partial(recovery.list_things_to_do, service.recovery))
    one_pass = backlog.Backlog(service.db).one_pass
    service.add_watched_loop(Loop("notifier.backlog", one_pass, service.db.signal(backlog.SIGNAL)))
    gauges.register(service.db)
    add_retention_loop(service, load_sql(__file__, "deliveries/retention").remove_ended_deliveries)
    return service
