"""Wires the batch service together."""

from functools import partial

from duely_batch.batches import record_routes, retention, routes, second_approver
from duely_batch.drops import routes as drop_routes
from duely_batch.drops.intake import Intake
from duely_batch.drops.output import OUTPUT_LOOP, Output
from duely_batch.drops.waiting_keys import MOST_OF_ONE_PARTNER
from duely_batch.drops.watch import INTAKE_LOOP, LIST_LOOP, Watch
from duely_batch.partners import closing, standing
from duely_batch.pipeline import release, results
from duely_batch.pipeline.admission import Admission
from duely_batch.pipeline.gather import Gather
from duely_batch.pipeline.scatter import Scatter
from duely_batch.pipeline.stages import StageQueue
from duely_batch.recovery import ask_again, recall
from duely_batch.recovery.catch_up import CatchUp
from duely_batch.settings import BatchSettings
from duely_batch.storage.objects import Objects
from duely_bus.connect import connect
from duely_bus.inbox import Inbox
from duely_bus.recall import Recall
from duely_bus.transport import Transport
from duely_contracts.job_directory import JobDirectory
from duely_contracts.topics import BATCH_RECORDS, BATCH_RESULTS, BATCH_UPLOADS, EVENTS
from duely_platform.service import Service
from duely_platform.work.loops import Loop
from duely_platform.work.retention import add_retention_loop

_TAKERS = _WRITERS = 2 * MOST_OF_ONE_PARTNER
# A partner's folder has one at most.
_LISTERS = 2


def build(settings: BatchSettings, transport: Transport) -> Service:
    service = Service("batch", settings, __file__)
    recovery = service.recovery
    objects = Objects(settings.object_store)
    jobs = JobDirectory(settings.runner_url, settings.internal_token[0])
    watch = Watch(service.db, objects, Intake(service.db, objects, jobs), settings)
    service.provide(objects, jobs, watch)
    service.closers.append(jobs.close)
    service.add_routes(routes.router, record_routes.router, drop_routes.router, standing.router)

    scatter = StageQueue(
        service.db, Admission(Scatter(service.db, objects), partial(second_approver.job_asks, jobs)), settings.lease
    )
    gather = StageQueue(service.db, Gather(service.db, objects), settings.lease)
    service.add_worker(scatter.worker())
    service.add_worker(gather.worker())
    connect(
        service,
        transport,
        [scatter.inbox, Inbox("process", BATCH_RESULTS, results.apply), gather.inbox],
        {scatter.inbox.queue: scatter.revive, gather.inbox.queue: gather.revive},
        [
            Recall(BATCH_UPLOADS, recall.note_batches),
            Recall(BATCH_RECORDS, recall.note_batches),
            Recall(EVENTS, recall.note_events),
        ],
        inboxes_last=True,  # a result for a batch that is not back yet would be dropped
    )
    catch_up = CatchUp(service.db, objects, jobs, settings.retention)
    recovery.catch_up_steps.append(partial(catch_up.step, recovery))
    recovery.resume_steps.append(recall.forget)
    after_runner = partial(ask_again.after_runners_findings, service.db, jobs, recovery.has_witness)
    service.loops.append(Loop("batch.ask_again", recovery.unless_held(after_runner)))

    unless_held = recovery.unless_held
    service.loops.append(Loop("batch.release", unless_held(partial(release.end_one_wait, service.db))))
    service.loops.append(Loop("batch.closing", recovery.once_caught_up(partial(closing.cancel_one, service.db))))

    output = Output(service.db, objects, settings.lease)
    service.loops.append(Loop("batch.drop.sweep", unless_held(watch.sweep)))
    service.loops += [Loop(LIST_LOOP, unless_held(watch.list_one), watch.has_listings) for _ in range(_LISTERS)]
    service.loops += [Loop(INTAKE_LOOP, unless_held(watch.take_one), watch.has_keys) for _ in range(_TAKERS)]
    service.loops += [Loop(OUTPUT_LOOP, unless_held(output.write_one)) for _ in range(_WRITERS)]
    add_retention_loop(service, partial(retention.remove_ended, objects), partial(closing.remove_some, objects))
    return service
