"""Puts the scheduler together."""

from functools import partial

from duely_bus.connect import connect
from duely_bus.transport import Transport
from duely_contracts.job_directory import JobDirectory
from duely_contracts.topics import OUTCOMES
from duely_platform.db.sql import load_sql
from duely_platform.service import Service
from duely_platform.telemetry.metrics import measure
from duely_platform.work.loops import Loop
from duely_platform.work.retention import add_retention_loop
from duely_scheduler.cycles import history, new_data, store
from duely_scheduler.cycles import routes as cycle_routes
from duely_scheduler.dispatch import internal_routes, passes, ticker
from duely_scheduler.outcomes import gauges, intake, overdue, streaks
from duely_scheduler.outcomes.later_tries import LaterTries
from duely_scheduler.partners import closing, standing
from duely_scheduler.recovery import catching_up, told
from duely_scheduler.recovery.waiting import Waiting
from duely_scheduler.schedules import announcing, job_uses, routes
from duely_scheduler.schedules import store as schedules
from duely_scheduler.settings import SchedulerSettings


def build(settings: SchedulerSettings, transport: Transport) -> Service:
    service = Service("scheduler", settings, __file__)
    jobs = JobDirectory(settings.runner_url, settings.internal_token[0])
    service.provide(jobs)
    service.closers.append(jobs.close)
    service.add_routes(routes.router, cycle_routes.router, internal_routes.router, job_uses.router, standing.router)
    service.add_routes(told.router)
    db, recovery = service.db, service.recovery
    service.provide(Waiting(recovery))
    if settings.ticker:
        one_pass = partial(ticker.dispatch_once_caught_up, recovery, passes.Head())
        service.add_watched_loop(Loop("scheduler.ticker", one_pass, db.signal(store.SIGNAL)))
    watch = overdue.Watch(db, jobs, partial(transport.lag, OUTCOMES.name, service.name))
    caught_up = recovery.once_caught_up
    service.loops += [
        Loop("scheduler.announce", caught_up(partial(announcing.announce_some, db, jobs))),
        Loop("scheduler.new_data", caught_up(partial(new_data.place_some, db, new_data.installed_data()))),
        job_uses.watch(recovery, jobs),
        Loop("scheduler.later_tries", recovery.unless_held(LaterTries(db, jobs).one_pass)),
        Loop("scheduler.closing", recovery.unless_held(partial(closing.end_some, db)), db.signal(closing.SIGNAL)),
        Loop("scheduler.overdue", caught_up(watch.one_pass)),
    ]
    # An outcome counts only for a run that is known, and may be one that a forgotten resume has answered.
    connect(service, transport, [intake.INBOX], recalls=catching_up.RECALLS, inboxes_last=True)
    recovery.catch_up_steps += [partial(told.wait_for_gateway, db), partial(catching_up.finish, recovery)]
    add_retention_loop(
        service,
        load_sql(__file__, "cycles/retention").remove_history,
        streaks.sql.remove_old,
        schedules.sql.remove_deleted,
        closing.sql.remove_old,
    )
    measure(ticker.OVERDUE, partial(ticker.seconds_overdue, service.db))
    measure(history.MISSED, partial(history.sql.missed_lately, service.db))
    gauges.register(service.db, settings.job_metrics)
    return service
