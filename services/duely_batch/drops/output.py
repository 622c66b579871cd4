"""Keeps `output/` showing each dropped file's latest summary, or why it has none."""

import asyncio
import logging
import time
import zlib
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import timedelta

import msgspec
from starlette.concurrency import iterate_in_threadpool

from duely_batch.batches.store import StoredBatch
from duely_batch.drops import store
from duely_batch.drops.store import StoredDrop, sql
from duely_batch.drops.waiting_keys import MOST_OF_ONE_PARTNER
from duely_batch.formats import choose
from duely_batch.partners import standing
from duely_batch.storage import summaries
from duely_batch.storage.object_keys import drafts_prefix, output_key, owner_of, partner_of
from duely_batch.storage.objects import Objects
from duely_platform.db.database import Database
from duely_platform.error_text import describe
from duely_platform.work.loops import FAILURES

log = logging.getLogger(__name__)

OUTPUT_LOOP = "batch.drop.output"
_POLL_SECONDS = 0.5
_CONVERTED: dict[str, summaries.Format] = {"csv": "csv", "jsonl": "jsonl"}
_GZIP = 16 + zlib.MAX_WBITS


@dataclass
class Output:
    """A write that fails is tried again when its lease ends."""

    db: Database
    objects: Objects
    lease: timedelta
    _owners: list[str] = field(default_factory=list)  # of the files that are being written
    _claiming: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def write_one(self) -> float:
        async with self._claiming:
            full = [owner for owner, count in Counter(self._owners).items() if count >= MOST_OF_ONE_PARTNER]
            if (drop := await store.claim(self.db, lease=self.lease, not_of=full)) is None:
                return _POLL_SECONDS
            self._owners.append(owner_of(drop.key))
        try:
            await self._write(drop)
        except Exception as error:
            # It may be this partner's folder that refuses, so the loop does not pause.
            FAILURES.labels(OUTPUT_LOOP).inc()
            log.warning("the output of %r is waiting: %s", drop.key, describe(error))
        finally:
            self._owners.remove(owner_of(drop.key))
        return 0

    async def _write(self, drop: StoredDrop) -> None:
        # Remove earlier drafts first, so that a writer that stalled after its last check has nothing left to move.
        drafts = drafts_prefix(drop.key)
        await self.objects.clear(drafts)
        if content := await self._content(drop):
            draft = f"{drafts}{drop.writer}"
            await self.objects.write(draft, self._under_lease(drop, content))
            if await self._extend(drop):
                await self.objects.move(draft, output_key(drop.key))
            else:
                await self.objects.discard(draft)
        await sql.release(self.db, key=drop.key, writer=drop.writer)

    async def _content(self, drop: StoredDrop) -> AsyncIterator[bytes] | None:
        """None while the batch is running and has no summary yet, and for a closed partner."""
        if await standing.sql.is_closed(self.db, id=partner_of(drop.key)):
            return None
        batch = await store.batch(self.db, id=drop.batch_id)
        if batch is None:
            cause = drop.error or "this file was taken before, and its batch is no longer kept; nothing ran again"
            content = _notice(state="refused", error=cause)
        elif batch.summary_key and batch.started:
            content = await self._summary(batch, batch.summary_key, drop.key)
        elif batch.error or batch.state == "cancelled":
            content = _notice(batch_id=batch.id, state=batch.state, error=batch.error)
        else:
            return None
        return _gzipped(content) if drop.key.lower().endswith(".gz") else content

    async def _summary(self, batch: StoredBatch, stored: str, name: str) -> AsyncIterator[bytes]:
        format = "csv" if batch.delimiter else _CONVERTED.get(choose(name=name).format, "json")
        if format == "json" and summaries.is_stored_whole(batch):
            return (await self.objects.stream(stored))[1]
        return iterate_in_threadpool(summaries.convert(batch, lambda: self.objects.open(stored), format, None, None))

    async def _under_lease(self, drop: StoredDrop, content: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        extended = time.monotonic()
        async for block in content:
            if time.monotonic() - extended > self.lease.total_seconds() / 3:
                await self._extend(drop)
                extended = time.monotonic()
            yield block

    async def _extend(self, drop: StoredDrop) -> bool:
        return bool(await sql.extend_if_current(self.db, key=drop.key, writer=drop.writer, lease=self.lease))


async def _notice(**fields: object) -> AsyncIterator[bytes]:
    yield msgspec.json.encode(fields) + b"\n"


async def _gzipped(content: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    packer = zlib.compressobj(wbits=_GZIP)
    async for block in content:
        yield await asyncio.to_thread(packer.compress, block)
    yield packer.flush()
