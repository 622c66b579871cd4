"""Lets one record at a time stand for a key: its `unique_by` values, or the order that a summary's row names."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from msgspec import Struct

from duely_batch.batches.store import StoredBatch
from duely_batch.formats.effort import Effort
from duely_batch.screening import marks
from duely_batch.storage import chunks
from duely_batch.storage.chunks import DetailedTasks, Details, Place, StoredTasks
from duely_batch.storage.tasks import State
from duely_contracts.ids import derive_id
from duely_platform.db.database import Database
from duely_platform.db.sql import load_sql

sql = load_sql(__file__, "keys")

# An order's key has to outlast the batch that it came from.
ORDER_KEPT = timedelta(days=3650)
_MOST_REMEMBERED = 10_000
_FORGET_CHUNKS = 5

_Wanted = dict[int, list[tuple[UUID, Place | None]]]


class _Holder(Struct, gc=False):
    key: UUID
    batch_id: UUID
    first_index: int
    index: int
    is_recent: bool


class _HoldersChunk(StoredTasks):
    waits: bool


_next_pending = sql.row_or_none("next_pending", DetailedTasks)
_with_failed_keys = sql.rows("with_failed_keys", DetailedTasks)
_holders = sql.rows("holders", _Holder)
_reopened = sql.rows("reopened", _Holder)
_holders_chunk = sql.row_or_none("holders_chunk", _HoldersChunk)


def order_key(batch_id: UUID, index: int) -> UUID:
    return derive_id(batch_id, f"order {index}")


@dataclass
class Keys:
    db: Database
    batch: StoredBatch
    # The states of other records, by chunk. None for a chunk that retention has removed.
    _states: dict[tuple[UUID, int], bytes | None] = field(default_factory=dict)

    async def screen(self, effort: Effort) -> None:
        after, batch = 0, self.batch
        # On a redrive, a summary's row may have taken the order of any record.
        while chunk := await _next_pending(self.db, batch_id=batch.id, after=after, all=batch.redrive > 0):
            effort.check()
            await self._screen_chunk(chunk)
            after = chunk.first_index

    async def _screen_chunk(self, chunk: DetailedTasks) -> None:
        batch, first, period = self.batch, chunk.first_index, self.batch.file_rules().unique_for
        details = chunks.details_of(chunk.details)
        wanted = self._wanted(chunk, details)
        asked = [key for own in wanted.values() for key, _ in own]
        holders = {one.key: one for one in await _holders(self.db, keys=asked, period=period)}
        taken: dict[UUID, tuple[int, timedelta]] = {}
        left_out = await self._reopened_elsewhere(wanted, asked, bool(details.origins))
        for index, own in wanted.items():
            if index in left_out:
                continue
            for key, origin in own:
                if key in taken or await self._is_taken(index, holders.get(key), origin, own[-1][1]):
                    left_out.add(index)
                    break
            else:
                for key, origin in own:
                    # A record has its own order without a row, until another takes it.
                    if key in holders or origin is None or origin.batch_id != batch.id:
                        taken[key] = index, ORDER_KEPT if origin else period
        if taken or left_out:
            async with marks.leased(self.db, batch) as (tx, locked):
                indexes, periods = [index for index, _ in taken.values()], [kept for _, kept in taken.values()]
                place = {"batch_id": batch.id, "first_index": first}
                await sql.take(tx, **place, keys=list(taken), indexes=indexes, periods=periods)
                if left_out:
                    await marks.leave_out(tx, locked, first, left_out)
            self._states.pop((batch.id, first), None)

    def _wanted(self, chunk: DetailedTasks, details: Details) -> _Wanted:
        """For each pending record, its keys. The key of an order comes with the first record that stood for it."""
        batch = self.batch
        wanted = {}
        for at, task in enumerate(chunks.tasks_of(chunk)):
            if task.state is State.PENDING:
                index = chunk.first_index + at
                own: list[tuple[UUID, Place | None]] = [(details.keys[at], None)] if details.keys else []
                origin = details.origins[at] if details.origins else None
                if origin := origin or (Place(batch.id, chunk.first_index, index) if batch.redrive else None):
                    own.append((order_key(origin.batch_id, origin.index), origin))
                wanted[index] = own
        return wanted

    async def _reopened_elsewhere(self, wanted: _Wanted, asked: list[UUID], has_origins: bool) -> set[int]:
        """The records whose order stands in one whose ending has changed, and which may have lost its keys."""
        others: defaultdict[UUID, list[_Holder]] = defaultdict(list)
        for holder in await _reopened(self.db, keys=asked, period=self.batch.file_rules().unique_for):
            others[holder.key].append(holder)
        found = set()
        for index, own in wanted.items() if others or has_origins else ():
            named = own[-1][1] if own else None
            if named and (states := await self._states_of(named.batch_id, named.first_index)):
                state = states[named.index - named.first_index]
                if state not in (State.PENDING, State.FAILED) and not (named.again and state == State.REVERSED):
                    found.add(index)
            for key, origin in own:
                for holder in others.get(key, ()):
                    if await self._is_taken(index, holder, origin, named):
                        found.add(index)
        return found

    async def _is_taken(self, index: int, holder: _Holder | None, origin: Place | None, named: Place | None) -> bool:
        """`origin` comes with this key, and `named` with the record."""
        other = holder or origin
        if other is None or (other.batch_id, other.index) == (self.batch.id, index):
            return False
        states = await self._states_of(other.batch_id, other.first_index)
        state = State.SUCCEEDED if states is None else states[other.index - other.first_index]
        if state == State.REVERSED and named and named.again:
            # The order's key keeps one request from paying twice, even if its first payment was reversed too.
            return origin is not None and (other.batch_id, other.index) != (named.batch_id, named.index)
        if state in (State.SUCCEEDED, State.REVERSED) and holder and not origin:
            return holder.is_recent
        return state != State.FAILED

    async def _states_of(self, batch_id: UUID, first_index: int) -> bytes | None:
        if (batch_id, first_index) not in self._states:
            if len(self._states) == _MOST_REMEMBERED:
                self._states.clear()
            states = None
            if chunk := await _holders_chunk(self.db, batch_id=batch_id, first_index=first_index):
                states = bytes(task.state for task in chunks.tasks_of(chunk))
                if chunk.waits and self.batch.state != "received" and batch_id != self.batch.id:
                    states = states.replace(bytes([State.PENDING]), bytes([State.FAILED]))
            self._states[batch_id, first_index] = states
        return self._states[batch_id, first_index]


async def free_some(db: Database, batch_id: UUID) -> bool:
    """For retention: removes a few chunks with the keys of their failed records. False if there are no more."""
    async with db.transaction() as tx:
        found = await _with_failed_keys(tx, batch_id=batch_id, limit=_FORGET_CHUNKS)
        keys, indexes = [], []
        for chunk in found:
            details = chunks.details_of(chunk.details)
            for at, task in enumerate(chunks.tasks_of(chunk)):
                if task.state is State.FAILED:
                    own = details.keys[at : at + 1]
                    own += [order_key(one.batch_id, one.index) for one in details.origins[at : at + 1] if one]
                    keys += own
                    indexes += [chunk.first_index + at] * len(own)
        await sql.free(tx, batch_id=batch_id, keys=keys, indexes=indexes, chunks=[one.first_index for one in found])
    return bool(found)
