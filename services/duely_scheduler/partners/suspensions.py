"""The stretches in which a partner was suspended. Its cycles that fall due in one are skipped, as in a pause."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_scheduler.cycles.plan import BookedPause
from duely_scheduler.schedules.row import StoredSchedule

sql = load_sql(__file__, "suspensions")


class _Suspension(BookedPause):
    partner_id: UUID


_since = sql.rows("since", _Suspension)


async def of(tx: Transaction, rows: Sequence[StoredSchedule], now: datetime) -> defaultdict[UUID, list[BookedPause]]:
    """By partner and in order, those that these schedules have yet to get past."""
    earliest = min([now, *(row.due_since or now for row in rows)])
    found: defaultdict[UUID, list[BookedPause]] = defaultdict(list)
    for one in await _since(tx, partner_ids=list({row.partner_id for row in rows}), earliest=earliest):
        found[one.partner_id].append(one)
    return found
