"""The stage before a batch may run: its file is read, and then it is screened. It is screened again at each release."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from duely_batch.batches.store import StoredBatch, sql
from duely_batch.formats.effort import Effort, Halted
from duely_batch.pipeline import feed, release
from duely_batch.pipeline.scatter import Scatter, Scattered
from duely_batch.screening import forgotten
from duely_batch.screening.screen import Screened, screen
from duely_batch.storage import manifests
from duely_contracts.topics import BATCH_UPLOADS
from duely_platform.db.database import Transaction
from duely_platform.http.problems import Problem
from duely_platform.work.cancellation import end_tasks

_WATCH_SECONDS = 0.5


@dataclass
class Admission:
    scatter: Scatter
    asks_second_approver: Callable[[StoredBatch], Awaitable[bool]]

    name = feed.INPUT_SIGNAL
    state = "received"
    queue = "input"
    topic = BATCH_UPLOADS

    async def perform(self, batch: StoredBatch) -> Scattered | Screened:
        effort = Effort()
        watch = asyncio.create_task(self._call_off_when_cancelled(batch, effort))
        try:
            await self._write_manifest(batch)
            if not batch.unscreened:
                return await self.scatter.perform(batch, effort)
            with suppress(Halted):
                found = await screen(self.scatter.db, batch, effort)
                found.warnings |= await forgotten.warnings(self.scatter.db, batch)
                found.needs_second_approver = await self._has_gained_rule(batch)
                return found
            return Screened()
        finally:
            effort.called_off = True  # a thread does not end with the task that waits for it
            await end_tasks([watch])

    async def _write_manifest(self, batch: StoredBatch) -> None:
        """Before any record can be sent: when the batch is new, and after each approval or redrive."""
        objects = self.scatter.objects
        # Some stores would make a missing bucket for it, and so turn an outage into a lost file.
        if batch.state != "received" or (not batch.unscreened and await objects.has(batch.input_key)):
            await manifests.write(self.scatter.db, objects, batch)

    async def _has_gained_rule(self, batch: StoredBatch) -> bool:
        """Asked last, and at each release, so that a file cannot be put in line ahead of the rule."""
        if batch.started or batch.stop or batch.file_rules().second_approver:
            return False
        try:
            return await self.asks_second_approver(batch)
        except Problem as problem:
            raise ConnectionError(problem.detail) from None  # an outage, which is waited out

    async def _call_off_when_cancelled(self, batch: StoredBatch, effort: Effort) -> None:
        while (batch.large or batch.unscreened) and not effort.called_off:
            await asyncio.sleep(_WATCH_SECONDS)
            # The work itself meets and reports any trouble with Postgres.
            with suppress(Exception):
                effort.called_off = not await sql.is_wanted(self.scatter.db, id=batch.id)

    async def record(self, tx: Transaction, batch: StoredBatch, outcome: Scattered | Screened) -> None:
        if isinstance(outcome, Screened):
            await release.after_screening(tx, batch, outcome)
        else:
            await self.scatter.record(tx, batch, outcome)
