"""Reads runs by the index that suits a filter best.

A *line* is the runs of one *owner* in one state, by due time. An owner is an `external_id`, a schedule, a batch
or a job.
"""

from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from duely_platform.db.database import Transaction
from duely_platform.db.sql import load_sql
from duely_runner.policy.states import State
from duely_runner.runs.store import Position

sql = load_sql(__file__, "lines")

# The filters that each kind of owner's index settles, beside the state and the due time. The narrowest is first.
_SETTLED = {
    "external_id": ("external_ids", "job_ids", "schedule_id", "batch_id"),
    "schedule": ("schedule_id", "job_ids"),
    "batch": ("batch_id", "job_ids"),
    "job": ("job_ids", "finished_from", "finished_until"),
}
_FILTERS = {*(name for names in _SETTLED.values() for name in names), "cause", "pairs", "q_from"}


class _StateCount(Struct):
    state: State
    count: int


_started = sql.rows("started", Position)
_latest = sql.rows("latest", Position)
_count = sql.rows("count", _StateCount)


class Lines:
    """For one transaction."""

    def __init__(self, params: dict[str, Any]) -> None:
        kind = next((kind for kind, names in _SETTLED.items() if params[names[0]]), "job")
        # Otherwise each run that the index gives has still to be read and compared with the filter.
        self.is_exact = not any(params[name] for name in _FILTERS.difference(_SETTLED[kind]))
        self.is_narrowed = any(params[name] for name in ("state", *_SETTLED[kind]))
        self._params = params | {
            "kind": kind,
            "owners": params["external_ids"],
            "earliest": params["since"] or datetime.min.replace(tzinfo=UTC),
            "latest": params["until"] or datetime.max.replace(tzinfo=UTC),
        }

    async def latest(self, tx: Transaction, before: Position, step: int) -> list[Position]:
        params = await self._with_owners(tx)
        found = await _latest(tx, **params, before_at=before.due_at, before_id=before.id, step=step)
        found += [run for run in await _started(tx, **params) if run < before]
        return sorted(found, reverse=True)[:step]

    async def count(self, tx: Transaction) -> dict[State, int]:
        params = await self._with_owners(tx)
        counts = {row.state: row.count for row in await _count(tx, **params)}
        return counts | {"started": len(await _started(tx, **params))}

    async def _with_owners(self, tx: Transaction) -> dict[str, Any]:
        if self._params["owners"] is None:
            self._params["owners"] = await sql.owners(tx, **self._params)
        return self._params
