"""Deliveries as the worker's queue.

Subscriptions stand in a line, by their `turn_at`. A claim serves those at the front and sends them to the back, so it
reads as few rows under a backlog as without one.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from uuid import UUID

from duely_chassis.database import Database, Transaction
from duely_chassis.sql import load_sql
from duely_notifier.attempt import Attempt, Outcome, failure
from duely_notifier.shares import Shares
from duely_notifier.webhook import Webhooks

sql = load_sql(__file__, "deliveries")

SIGNAL = "deliveries"
_CLAIM_SUBSCRIPTIONS = 64
_REAP_ROWS = 500


async def wake_subscriptions(tx: Transaction, delays: Mapping[UUID, timedelta]) -> None:
    """Whoever makes a delivery wait calls this, to give its subscription a turn within that delay."""
    if delays:
        await sql.bring_turns_forward(tx, ids=list(delays), delays=list(delays.values()))
        tx.wake(SIGNAL)


class Deliveries:
    def __init__(self, db: Database, webhooks: Webhooks, lease: timedelta) -> None:
        self._db = db
        self._webhooks = webhooks
        self._lease = lease

    async def claim(self, free: int, held: Collection[Attempt]) -> Sequence[Attempt]:
        shares = Shares(free, held)
        async with self._db.transaction() as tx:
            # The lock is a statement of its own, so that the next ones see all that its last holder wrote.
            front = await sql.lock_front_of_line(
                tx,
                full_subscriptions=shares.full_subscriptions(),
                full_partners=shares.full_partners(),
                # A busy one may have nothing that can start before its attempts in flight end.
                limit=_CLAIM_SUBSCRIPTIONS + len(shares.busy),
            )
            rooms = {row["id"]: room for row in front if (room := shares.allot(row["id"], row["partner_id"]))}
            if not rooms:
                return []
            rows = await sql.lease(tx, ids=list(rooms), rooms=list(rooms.values()), lease=self._lease)
            await sql.send_to_back_of_line(tx, ids=list(rooms))
        return [Attempt(**row) for row in rows]

    async def perform(self, claim: Attempt) -> Outcome:
        return await self._webhooks.send(claim)

    async def heartbeat(self, claims: Sequence[Attempt]) -> None:
        ids, attempts = [claim.id for claim in claims], [claim.attempt for claim in claims]
        await sql.extend_own_leases(self._db, ids=ids, attempts=attempts, lease=self._lease)

    async def finish(self, finished: Sequence[tuple[Attempt, Outcome]]) -> None:
        async with self._db.transaction() as tx:
            await _record(tx, [(claim.id, claim.attempt, outcome) for claim, outcome in finished])

    async def reap(self) -> int:
        error = "the worker stopped before it recorded a reply"
        async with self._db.transaction() as tx:
            rows = await sql.lock_expired(tx, limit=_REAP_ROWS)
            if rows:
                await _record(tx, [(row["id"], row["attempt"], failure(row["attempt"], error)) for row in rows])
        return len(rows)


async def _record(tx: Transaction, ended: Sequence[tuple[UUID, int, Outcome]]) -> None:
    ids, attempts, outcomes = zip(*ended, strict=True)
    retries = await sql.finish_current_attempts(
        tx,
        ids=ids,
        attempts=attempts,
        states=[outcome.state for outcome in outcomes],
        statuses=[outcome.status for outcome in outcomes],
        errors=[outcome.error for outcome in outcomes],
        delays=[outcome.delay for outcome in outcomes],
    )
    await wake_subscriptions(tx, {row["subscription_id"]: row["delay"] for row in retries})
