"""Puts the notifier together."""

from duely_bus.connect import connect
from duely_bus.inbox import Inbox
from duely_bus.transport import Transport
from duely_chassis.job_directory import JobDirectory
from duely_chassis.plugins import load_plugins
from duely_chassis.retention import keep_tidy
from duely_chassis.service import Service
from duely_chassis.sql import load_sql
from duely_chassis.worker import Worker
from duely_messages.topics import EVENTS
from duely_notifier import delivery_routes, event_contract, gauges, intake, subscription_routes
from duely_notifier.channels import Channels
from duely_notifier.deliveries import SIGNAL, Deliveries
from duely_notifier.mail import Mail
from duely_notifier.settings import NotifierSettings
from duely_notifier.shares import SLOTS
from duely_notifier.webhook import Webhooks
from duely_outbound.client import Client
from duely_outbound.guard import Guard


def build(settings: NotifierSettings, transport: Transport) -> Service:
    load_plugins(settings.handlers)
    service = Service("notifier", settings, __file__)
    service.keeps_sealed("subscriptions", "secret")
    guard = Guard(settings.egress_allow)
    client = Client(guard)
    jobs = JobDirectory(settings.runner_url, settings.internal_token[0])
    service.provide(guard, jobs)
    service.closers += [client.close, jobs.close]
    service.add_routes(subscription_routes.router, delivery_routes.router)
    service.app.webhooks.include_router(event_contract.router)
    channels = Channels(Webhooks(client, service.vault), Mail(settings.smtp_url, settings.smtp_from))
    queue = Deliveries(service.db, channels, settings.lease)
    wake = service.db.signal(SIGNAL)
    service.add_worker(Worker("notifier.deliveries", queue, slots=SLOTS, lease=settings.lease, wake=wake))
    connect(service, transport, [Inbox("events", EVENTS, intake.store)])
    gauges.register(service.db)
    keep_tidy(service, load_sql(__file__, "retention").remove_ended_deliveries)
    return service
