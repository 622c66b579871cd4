"""Which table a run is in: `live_runs` until it ends, and then `ended_runs`."""

from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Any
from uuid import UUID

import msgspec

from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_runner.policy.run import Changes, LockedRun, Run, StoredRun
from duely_runner.policy.states import ENDED

# Runs that are claimed or finished together mostly change alike in these, so each distinct change is sent once.
_SHARED = tuple(name for name in Changes.__annotations__ if name != "result")
_KEPT = [name for name in (*StoredRun.__struct_fields__[1:], "priority", "payload") if name not in (*_SHARED, "result")]

sql = load_sql(__file__, "tables", Shared=_SHARED, Kept=_KEPT)

_shared_of = attrgetter(*_SHARED)
lock_live = sql.rows("lock_live", LockedRun)
_lock_ended = sql.rows("lock_ended", LockedRun)


async def lock(tx: Transaction, ids: Collection[UUID], partner_id: UUID | None = None) -> list[LockedRun]:
    """Whether they have ended or not. A run that changes tables meanwhile is looked for again."""
    locked: dict[UUID, LockedRun] = {}
    while ids and (ids := await sql.stored_among(tx, ids=list(ids), partner_id=partner_id)):
        for in_table in (lock_live, _lock_ended):
            locked |= {run.id: run for run in await in_table(tx, ids=ids)} if ids else {}
            ids = [id_ for id_ in ids if id_ not in locked]
    return [locked[id_] for id_ in sorted(locked)]


async def write(tx: Transaction, moves: Sequence[tuple[Run, Run]]) -> None:
    """Store each (before, after). The caller holds the rows' locks."""
    if reopened := [before.id for before, _ in moves if before.state in ENDED]:
        await sql.reopen(tx, ids=reopened)
    # In Postgres's order of ids, since both statements find a run's parameters by bisection.
    in_order = sorted(moves, key=lambda move: move[0].id.bytes)
    await _write_all(tx, sql.update_live, [move for move in in_order if move[1].state not in ENDED])
    await _write_all(tx, sql.end, [move for move in in_order if move[1].state in ENDED])


async def _write_all(tx: Transaction, statement: Any, moves: Sequence[tuple[Run, Run]]) -> None:
    if moves and await statement(tx, **_parameters(moves)) != len(moves):
        raise RuntimeError("a run changed while it should have been locked")


def _parameters(moves: Sequence[tuple[Run, Run]]) -> dict[str, Any]:
    changes: dict[tuple[Any, ...], int] = {}
    positions = [changes.setdefault(_shared_of(after), len(changes) + 1) for _, after in moves]
    rows = [dict(zip(_SHARED, change, strict=True)) for change in changes]
    for row in rows:
        row["rules"] = row["rules"] and rf"\x{row['rules'].hex()}"
    return {
        "ids": [before.id for before, _ in moves],
        "lease_tokens": [before.lease_token for before, _ in moves],
        "results": [after.result for _, after in moves],
        "positions": positions,
        "changes": msgspec.json.encode(rows).decode(),
    }
