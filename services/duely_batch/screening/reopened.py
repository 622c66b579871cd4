"""Lets a record hold its keys beside their last holder, once a report has changed how it ended.

One that had failed may have lost them meanwhile. One that was reversed lends them to the row that pays it again,
which may fail and so free them.
"""

from collections.abc import Collection, Sequence

from duely_batch.batches.store import StoredBatch
from duely_batch.screening.keys import ORDER_KEPT, order_key, sql
from duely_batch.storage import chunks
from duely_batch.storage.chunks import StoredTasks
from duely_platform.db.database import Transaction


async def note(tx: Transaction, batch: StoredBatch, among: Sequence[StoredTasks], indexes: Collection[int]) -> None:
    period = batch.file_rules().unique_for
    for chunk in among:
        place = {"batch_id": batch.id, "first_index": chunk.first_index}
        details = chunks.details_of(await chunks.sql.details(tx, **place))
        held = [(key, index, period) for index, key in enumerate(details.keys, chunk.first_index) if index in indexes]
        for index, origin in enumerate(details.origins, chunk.first_index):
            if origin and index in indexes:
                held.append((order_key(origin.batch_id, origin.index), index, ORDER_KEPT))
        if held:
            keys, own, periods = zip(*held, strict=True)
            await sql.reopen(tx, **place, keys=keys, indexes=own, periods=periods)
