"""The methods of `AsyncClient`. Each is the method of `Client` that it names, with the same arguments and types."""

from duely._bridge import Bridged, awaited, paged
from duely.resources.account import Audit, Keys
from duely.resources.batches import Batches
from duely.resources.jobs import Jobs
from duely.resources.notifications import Deliveries, Subscriptions
from duely.resources.operator import DeadLetters, Partners, Recoveries
from duely.resources.runs import Runs
from duely.resources.schedules import Schedules


class AsyncJobs(Bridged):
    create = awaited(Jobs.create)
    get = awaited(Jobs.get)
    list = paged(Jobs.list)
    preview = awaited(Jobs.preview)
    update = awaited(Jobs.update)
    dry_run = awaited(Jobs.dry_run)
    delete = awaited(Jobs.delete)
    pause = awaited(Jobs.pause)
    resume = awaited(Jobs.resume)
    rotate_secret = awaited(Jobs.rotate_secret)


class AsyncSchedules(Bridged):
    create = awaited(Schedules.create)
    import_many = awaited(Schedules.import_many)
    create_many = awaited(Schedules.create_many)
    preview_timing = awaited(Schedules.preview_timing)
    preview = awaited(Schedules.preview)
    preview_update = awaited(Schedules.preview_update)
    backfill = awaited(Schedules.backfill)
    get = awaited(Schedules.get)
    list = paged(Schedules.list)
    totals = awaited(Schedules.totals)
    update = awaited(Schedules.update)
    dry_run = awaited(Schedules.dry_run)
    delete = awaited(Schedules.delete)
    pause = awaited(Schedules.pause)
    call_off_pause = awaited(Schedules.call_off_pause)
    resume = awaited(Schedules.resume)
    trigger = awaited(Schedules.trigger)
    upcoming = paged(Schedules.upcoming)
    occurrences = paged(Schedules.occurrences)
    override = awaited(Schedules.override)
    skip = awaited(Schedules.skip)
    remove_override = awaited(Schedules.remove_override)


class AsyncRuns(Bridged):
    create = awaited(Runs.create)
    get = awaited(Runs.get)
    list = paged(Runs.list)
    list_with_payloads = paged(Runs.list_with_payloads)
    list_with_actions = paged(Runs.list_with_actions)
    export = awaited(Runs.export)
    stats = awaited(Runs.stats)
    series = awaited(Runs.series)
    report = awaited(Runs.report)
    heartbeat = awaited(Runs.heartbeat)
    resolve = awaited(Runs.resolve)
    resolve_many = awaited(Runs.resolve_many)
    retry = awaited(Runs.retry)
    reconcile = awaited(Runs.reconcile)
    cancel = awaited(Runs.cancel)
    retry_matching = awaited(Runs.retry_matching)
    actions = awaited(Runs.actions)
    totals = awaited(Runs.totals)
    decide_many = awaited(Runs.decide_many)
    reconcile_matching = awaited(Runs.reconcile_matching)
    cancel_matching = awaited(Runs.cancel_matching)


class AsyncBatches(Bridged):
    submit = awaited(Batches.submit)
    get = awaited(Batches.get)
    list = paged(Batches.list)
    wait = awaited(Batches.wait)
    records = paged(Batches.records)
    save_summary = awaited(Batches.save_summary)
    approve = awaited(Batches.approve)
    redrive = awaited(Batches.redrive)
    cancel = awaited(Batches.cancel)


class AsyncSubscriptions(Bridged):
    create = awaited(Subscriptions.create)
    get = awaited(Subscriptions.get)
    list = paged(Subscriptions.list)
    test = awaited(Subscriptions.test)
    update = awaited(Subscriptions.update)
    dry_run = awaited(Subscriptions.dry_run)
    delete = awaited(Subscriptions.delete)
    rotate_secret = awaited(Subscriptions.rotate_secret)


class AsyncDeliveries(Bridged):
    get = awaited(Deliveries.get)
    list = paged(Deliveries.list)
    retry = awaited(Deliveries.retry)
    retry_many = awaited(Deliveries.retry_many)


class AsyncKeys(Bridged):
    create = awaited(Keys.create)
    list = paged(Keys.list)
    revoke = awaited(Keys.revoke)


class AsyncAudit(Bridged):
    list = paged(Audit.list)
    export = awaited(Audit.export)


class AsyncPartners(Bridged):
    create = awaited(Partners.create)
    get = awaited(Partners.get)
    list = paged(Partners.list)
    update = awaited(Partners.update)
    close = awaited(Partners.close)
    add_key = awaited(Partners.add_key)
    keys = paged(Partners.keys)
    revoke_key = awaited(Partners.revoke_key)


class AsyncDeadLetters(Bridged):
    list = paged(DeadLetters.list)
    redrive = awaited(DeadLetters.redrive)


class AsyncRecoveries(Bridged):
    get = awaited(Recoveries.get)
    resume = awaited(Recoveries.resume)
