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
from duely_scheduler.dispatch import internal_routes, ticker
from duely_scheduler.outcomes import gauges, intake, overdue, streaks
from duely_scheduler.outcomes.later_tries import LaterTries
from duely_scheduler.partners import closing, standing
from duely_scheduler.schedules import announcing, job_uses, routes
from duely_scheduler.schedules import store as schedules
from duely_scheduler.settings import SchedulerSettings


def build(settings: SchedulerSettings, transport: Transport) -> Service:
    service = Service("scheduler", settings, __file__)
    jobs = JobDirectory(settings.runner_url, settings.internal_token[0])
    service.provide(jobs)
    service.closers.append(jobs.close)
    service.add_routes(routes.router, cycle_routes.router, internal_routes.router, job_uses.router, standing.router)
    if settings.ticker:
        one_pass = partial(ticker.dispatch_or_wait, service.db)
        service.add_watched_loop(Loop("scheduler.ticker", one_pass, service.db.signal(store.SIGNAL)))
    service.loops.append(Loop("scheduler.announce", partial(announcing.announce_some, service.db, jobs)))
    service.loops.append(
        Loop("scheduler.new_data", partial(new_data.place_some, service.db, new_data.installed_data()))
    )
    service.loops.append(job_uses.watch(service.db, jobs))
    service.loops.append(Loop("scheduler.later_tries", LaterTries(service.db, jobs).one_pass))
    service.loops.append(
        Loop("scheduler.closing", partial(closing.end_some, service.db), service.db.signal(closing.SIGNAL))
    )
    watch = overdue.Watch(service.db, jobs, partial(transport.lag, OUTCOMES.name, service.name))
    service.loops.append(Loop("scheduler.overdue", watch.one_pass))
    connect(service, transport, [intake.INBOX])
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
