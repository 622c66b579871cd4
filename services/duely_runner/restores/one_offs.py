"""Stores a one-off run so that, if a restore loses it, the same request finds its id again.

The id is derived from the Idempotency-Key, the order and the period, which is at most half of the retention. A key is
free again only after two periods. So an id of this period or the last is never that of another order.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

from duely_contracts.ids import derive_id
from duely_platform.db.database import Transaction
from duely_platform.recovery.findings import Finding
from duely_runner.jobs.store import JobSettings, rules_of
from duely_runner.queue import intake
from duely_runner.restores import recall

_LONGEST_PERIOD = timedelta(days=15)
_START = datetime(1970, 1, 1, tzinfo=UTC)


async def store(
    tx: Transaction,
    run: intake.NewRun,
    job: JobSettings,
    key: str | None,
    retention: timedelta,
    found: Sequence[Finding],
    has_stream: bool,
) -> UUID:
    """Returns the id that the run has got."""
    if key:
        now, period = datetime.now(UTC), min(retention / 2, _LONGEST_PERIOD)
        order = derive_id(run.partner_id, repr((key, run.job_id, run.external_id, run.payload, period.total_seconds())))

        def id_at(moment: datetime) -> UUID:
            return derive_id(order, str((moment - _START) // period))

        losses = [one for one in found if _is_loss(one) and one.until > now - retention]
        recent = [one for one in losses if one.until > now - period]
        run = run._replace(id=id_at(recent[0].until if recent else now))
        if losses:
            earlier = [id_at(now - back * period) for back in range(retention // period + 2)]
            if lost := await recall.sql.lost_among(tx, ids=earlier, since=now - retention):
                run = run._replace(id=lost, origin_at=losses[-1].until)
            elif rules_of(job).has_check and any(_hides_runs(one, has_stream) for one in recent):
                # It may be a repeat of one that left no trace, and a check costs nobody a review.
                run = run._replace(origin_at=losses[-1].until)
    if not (await intake.store(tx, [run])).count:  # The retention period has been changed.
        await intake.store(tx, [run := run._replace(id=uuid4(), origin_at=None)])
    return run.id


def _is_loss(finding: Finding) -> bool:
    return finding.service == "runner" and finding.cause != "dropped_messages" and not finding.nothing_lost


def _hides_runs(finding: Finding, has_stream: bool) -> bool:
    """Even Kafka lacks the very last ones, which their clients repeat during the hold."""
    return finding.resumed_at is None or not has_stream or finding.cause in ("empty_kafka", "other_kafka")
