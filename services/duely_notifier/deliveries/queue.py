"""Deliveries as the worker's queue.

A claim serves the subscriptions with the earliest `next_claim_at`, and then moves that time to now or later. So every
subscription is served, and a claim reads as few rows under a backlog as without one.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from functools import partial
from uuid import UUID

from msgspec import Struct

from duely_contracts import run_traces
from duely_notifier.channels.send import Channels
from duely_notifier.deliveries.attempt import DAYS_OF_FAILURE, Attempt, Outcome, failure
from duely_notifier.deliveries.shares import Shares
from duely_notifier.gauges import FAILED
from duely_platform.db.database import Database, Transaction
from duely_platform.db.sql import load_sql

log = logging.getLogger(__name__)
sql = load_sql(__file__, "queue")

SIGNAL = "deliveries"
_CLAIM_SUBSCRIPTIONS = 64
_REAP_ROWS = 500


class _DueSubscription(Struct):
    id: UUID
    partner_id: UUID


class _Expired(Struct):
    id: UUID
    attempt: int


class _Tally(Struct):
    """One subscription's attempts that have just ended. `delay` is until its soonest retry."""

    subscription_id: UUID
    delay: timedelta | None
    any_delivered: bool
    all_delivered: bool
    gone_url: str | None


class _Disabled(Struct):
    id: UUID
    reason: str


_lock_due_subscriptions = sql.rows("lock_due_subscriptions", _DueSubscription)
lease_startable = sql.rows("lease_startable", Attempt)
_lock_expired = sql.rows("lock_expired", _Expired)
_finish_current_attempts = sql.rows("finish_current_attempts", _Tally)
_judge_subscriptions = sql.rows("judge_subscriptions", _Disabled)


async def wake_subscriptions(tx: Transaction, delays: Mapping[UUID, timedelta]) -> None:
    """Have a claim look at each subscription within its delay. Call this whenever a delivery starts to wait."""
    if delays:
        await sql.bring_next_claims_forward(tx, ids=list(delays), delays=list(delays.values()))
        tx.wake(SIGNAL)


class Deliveries:
    def __init__(self, db: Database, channels: Channels, lease: timedelta) -> None:
        self._db = db
        self._channels = channels
        self._lease = lease

    async def claim(self, free: int, in_flight: Collection[Attempt]) -> Sequence[Attempt]:
        shares = Shares(free, in_flight)
        async with self._db.transaction(by_index=True) as tx:
            # The lock is a statement of its own, so that later statements see what was committed before it.
            due = await _lock_due(tx, shares)
            rooms = {row.id: room for row in due if (room := shares.allot(row.id, row.partner_id))}
            if not rooms:
                return []
            attempts = await lease_startable(tx, ids=list(rooms), rooms=list(rooms.values()), lease=self._lease)
            await sql.reset_next_claims(tx, ids=list(rooms))
        return attempts

    async def perform(self, claim: Attempt) -> Outcome:
        if not claim.type.startswith("run."):
            return await self._channels.send(claim)
        with run_traces.working_on("deliver", claim.subject, claim.partner_id) as span:
            outcome = await self._channels.send(claim)
            span.set_attributes({"duely.event": claim.type, "duely.outcome": outcome.state})
        return outcome

    async def heartbeat(self, claims: Sequence[Attempt]) -> None:
        ids, attempts = [claim.id for claim in claims], [claim.attempt for claim in claims]
        await sql.extend_own_leases(self._db, ids=ids, attempts=attempts, lease=self._lease)

    async def finish(self, finished: Sequence[tuple[Attempt, Outcome]]) -> None:
        async with self._db.transaction() as tx:
            await _record(tx, [(claim.id, claim.attempt, outcome) for claim, outcome in finished])

    async def reap(self) -> int:
        error = "the worker stopped before it recorded a reply"
        async with self._db.transaction() as tx:
            rows = await _lock_expired(tx, limit=_REAP_ROWS)
            if rows:
                await _record(tx, [(row.id, row.attempt, failure(row.attempt, error)) for row in rows])
        return len(rows)


async def _lock_due(tx: Transaction, shares: Shares) -> Sequence[_DueSubscription]:
    # A busy subscription may have nothing that can start before its attempts in flight end.
    limit = _CLAIM_SUBSCRIPTIONS + len(shares.busy)
    lock = partial(_lock_due_subscriptions, tx, full_subscriptions=shares.full_subscriptions(), limit=limit)
    earliest = await lock(full_partners=shares.full_partners())
    if len(earliest) < limit:
        return earliest
    # One partner's subscriptions can fill the limit many times over, and the others do not wait for all of those.
    return [*earliest, *await lock(full_partners=[*shares.full_partners(), *{row.partner_id for row in earliest}])]


async def _record(tx: Transaction, ended: Sequence[tuple[UUID, int, Outcome]]) -> None:
    ids, attempts, outcomes = zip(*ended, strict=True)
    tallies = await _finish_current_attempts(
        tx,
        ids=ids,
        attempts=attempts,
        states=[outcome.state for outcome in outcomes],
        statuses=[outcome.status for outcome in outcomes],
        errors=[outcome.error for outcome in outcomes],
        replies=[outcome.reply for outcome in outcomes],
        delays=[outcome.delay for outcome in outcomes],
        gone_urls=[outcome.gone_url for outcome in outcomes],
        counts=[outcome.counts for outcome in outcomes],
    )
    disabled = await _judge_subscriptions(
        tx,
        ids=[row.subscription_id for row in tallies],
        any_delivered=[row.any_delivered for row in tallies],
        all_delivered=[row.all_delivered for row in tallies],
        gone_urls=[row.gone_url for row in tallies],
        days=DAYS_OF_FAILURE,
    )
    FAILED.inc(sum(outcome.state == "failed" for outcome in outcomes))
    for row in disabled:
        log.warning("subscription %s is disabled: %s", row.id, row.reason)
    await wake_subscriptions(tx, {row.subscription_id: row.delay for row in tallies if row.delay is not None})
