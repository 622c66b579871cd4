"""Stores a one-off run so that, if a restore loses it, the same request finds its id again.

The id is derived from the Idempotency-Key, the order and the day. A key is free again only after the retention
period, by when the day has changed, so a new order never gets the id of an old one.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

from duely_contracts.ids import derive_id
from duely_platform.db.database import Transaction
from duely_platform.recovery.findings import Finding
from duely_runner.jobs.store import JobSettings, rules_of
from duely_runner.queue import intake
from duely_runner.restores import doubts, recall

_DAY = timedelta(days=1)


async def store(
    tx: Transaction,
    run: intake.NewRun,
    job: JobSettings,
    key: str | None,
    retention: timedelta,
    found: Sequence[Finding],
) -> UUID:
    """Returns the id that the run has got."""
    if key:
        now, period = datetime.now(UTC), min(retention, _DAY).total_seconds()
        latest = int(now.timestamp() / period)
        order = derive_id(run.partner_id, repr((key, run.job_id, run.external_id, run.payload, period)))
        run = run._replace(id=derive_id(order, str(latest)))
        if found and (stretch := await doubts.read_stretch(tx)).until and stretch.until > now - retention:
            earlier = [derive_id(order, str(latest - back)) for back in range(retention.days + 3)]
            if lost := await recall.sql.lost_among(tx, ids=earlier):
                run = run._replace(id=lost, origin_at=stretch.until)
            elif stretch.is_held and rules_of(job).has_check:
                # A client repeats the request that the outage cut off, and a check costs nobody a review.
                run = run._replace(origin_at=stretch.until)
    if not (await intake.store(tx, [run])).count:  # The retention period has been changed.
        await intake.store(tx, [run := run._replace(id=uuid4())])
    return run.id
