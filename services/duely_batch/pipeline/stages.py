"""Scatter, screening and gather as leased work: queued by a message, tried a few times, and then a dead letter."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, Generic, Protocol, TypeVar

import msgspec
from asyncpg import UniqueViolationError

from duely_batch.batches.store import StoredBatch
from duely_bus import dead_letters, inbox
from duely_bus.inbox import Inbox
from duely_bus.transport import Message
from duely_contracts.batches import GatherBatch, Upload
from duely_contracts.topics import Topic
from duely_platform.db.database import Database, Transaction
from duely_platform.db.errors import is_outage
from duely_platform.db.sql import load_sql
from duely_platform.error_text import describe
from duely_platform.work.back_off import back_off
from duely_platform.work.worker import Worker

log = logging.getLogger(__name__)
sql = load_sql(__file__, "stages")

MOST_ATTEMPTS = 5
# By whether a batch is large. A partner may have half of either.
_SLOTS = {False: 4, True: 2}
_DELAYS = timedelta(seconds=1), timedelta(minutes=1)

Outcome = TypeVar("Outcome")

_claim = sql.rows("claim", StoredBatch)
lock_if_current = sql.row_or_none("lock_if_current", StoredBatch)
_lock_expired = sql.rows("lock_expired", StoredBatch)


class Stage(Protocol[Outcome]):
    name: str
    state: str  # the state of the batches that need this stage
    queue: str  # where this stage's dead letters go
    topic: Topic[Any]

    async def perform(self, batch: StoredBatch) -> Outcome:
        """The slow part, with no transaction open."""

    async def record(self, tx: Transaction, batch: StoredBatch, outcome: Outcome) -> None:
        """Called once, and only for the current attempt. `batch` has just been locked and read."""


class StageQueue(Generic[Outcome]):
    def __init__(self, db: Database, stage: Stage[Outcome], lease: timedelta) -> None:
        self._db = db
        self._stage = stage
        self._lease = lease
        self.inbox: Inbox[Any] = Inbox(stage.queue, stage.topic, self._enqueue)

    def worker(self) -> Worker[StoredBatch, Outcome | Exception]:
        name = self._stage.name
        return Worker(f"batch.{name}", self, slots=sum(_SLOTS.values()), lease=self._lease, wake=self._db.signal(name))

    async def _enqueue(
        self, tx: Transaction, messages: Sequence[Upload | GatherBatch]
    ) -> Sequence[Upload | GatherBatch]:
        ids = [message.batch_id for message in messages[: inbox.MOST_ROWS]]
        await sql.enqueue(tx, ids=ids, state=self._stage.state)
        tx.wake(self._stage.name)
        return messages[len(ids) :]

    async def revive(self, tx: Transaction, message: Upload | GatherBatch) -> None:
        await sql.revive(tx, id=message.batch_id, state=self._stage.state)

    async def claim(self, free: int, in_flight: Collection[StoredBatch]) -> Sequence[StoredBatch]:
        state = self._stage.state
        for large in await sql.sizes_waiting(self._db, state=state):
            partners = [claim.partner_id for claim in in_flight if claim.large == large]
            share = {"limit": _SLOTS[large] - len(partners), "in_flight": partners, "each": _SLOTS[large] // 2}
            # The violation is another replica's claim to screen a batch of the same partner.
            with suppress(UniqueViolationError):
                if share["limit"] and (
                    rows := await _claim(self._db, state=state, large=large, lease=self._lease, **share)
                ):
                    return rows
        return []

    async def perform(self, claim: StoredBatch) -> Outcome | Exception:
        try:
            return await self._stage.perform(claim)
        except Exception as error:
            log.warning("%s of batch %s stopped: %s", self._stage.name, claim.id, describe(error))
            return error

    async def heartbeat(self, claims: Sequence[StoredBatch]) -> None:
        ids, attempts = [claim.id for claim in claims], [claim.attempt for claim in claims]
        await sql.extend_if_current(self._db, ids=ids, attempts=attempts, lease=self._lease)

    async def finish(self, finished: Sequence[tuple[StoredBatch, Outcome | Exception]]) -> None:
        for claim, outcome in finished:
            async with self._db.transaction() as tx:
                batch = await lock_if_current(tx, id=claim.id, attempt=claim.attempt)
                if batch is None:
                    continue
                if not isinstance(outcome, Exception):
                    await sql.release(tx, id=batch.id)
                    await self._stage.record(tx, batch, outcome)
                elif is_outage(outcome):
                    await sql.wait(tx, id=batch.id, delay=timedelta(seconds=2), failures=batch.failures)
                else:
                    await self._spend_attempt(tx, batch, describe(outcome))

    async def reap(self) -> int:
        async with self._db.transaction() as tx:
            expired = await _lock_expired(tx, state=self._stage.state)
            for batch in expired:
                await self._spend_attempt(tx, batch, "its worker stopped answering")
        return len(expired)

    async def _spend_attempt(self, tx: Transaction, batch: StoredBatch, cause: str) -> None:
        stage, failures = self._stage, batch.failures + 1
        if failures < MOST_ATTEMPTS:
            await sql.wait(tx, id=batch.id, delay=back_off(failures, *_DELAYS), failures=failures)
            return
        spent = f"{stage.name} failed {failures} times"
        # The cause may name the operator's storage, so the partner is not shown it.
        await sql.give_up(tx, id=batch.id, error=f"{spent}, and waits for the operator to redrive it")
        message = Message(str(batch.id).encode(), msgspec.json.encode(stage.topic.type(batch.id, batch.partner_id)))
        await dead_letters.bury(tx, stage.queue, stage.topic.name, message, f"{spent}: {cause}")
