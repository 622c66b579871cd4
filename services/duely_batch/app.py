"""Wires the batch service together."""

from functools import partial

from duely_batch import drop, record_routes, results, retention, routes
from duely_batch.gather import Gather
from duely_batch.objects import Objects
from duely_batch.scatter import Scatter
from duely_batch.settings import BatchSettings
from duely_batch.stages import StageQueue
from duely_bus.connect import connect
from duely_bus.inbox import Inbox
from duely_bus.transport import Transport
from duely_chassis.job_directory import JobDirectory
from duely_chassis.retention import keep_tidy
from duely_chassis.service import Service
from duely_messages.topics import BATCH_RESULTS


def build(settings: BatchSettings, transport: Transport) -> Service:
    service = Service("batch", settings, __file__)
    objects = Objects(settings.object_store)
    jobs = JobDirectory(settings.runner_url, settings.internal_token[0])
    service.provide(objects, jobs)
    service.closers.append(jobs.close)
    service.add_routes(routes.router)
    service.add_routes(record_routes.router)

    scatter = StageQueue(service.db, Scatter(service.db, objects), settings.lease)
    gather = StageQueue(service.db, Gather(service.db, objects), settings.lease)
    service.add_worker(scatter.worker())
    service.add_worker(gather.worker())
    connect(
        service,
        transport,
        [scatter.inbox, Inbox("process", BATCH_RESULTS, results.apply), gather.inbox],
        {scatter.inbox.queue: scatter.revive, gather.inbox.queue: gather.revive},
    )
    drop.connect(service, objects, jobs, settings)
    keep_tidy(service, partial(retention.remove_ended, objects))
    return service
