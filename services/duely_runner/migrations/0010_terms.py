"""Lets `q` find the stored runs by their `external_id`. Postgres's own `lower` depends on the database's locale."""

from duely_contracts.search import folded
from duely_platform.db.database import Transaction

_READ = """
    SELECT id, partner_id, due_at, left(external_id, 2000) AS external_id FROM runs
    WHERE $1::uuid IS NULL OR id > $1 ORDER BY id LIMIT 5000"""
_WRITE = """
    INSERT INTO run_terms (run_id, partner_id, due_at, term)
    SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::timestamptz[], $4::bytea[])"""


async def step(tx: Transaction, position: str | None) -> str | None:
    runs = await tx.call("fetch", _READ, position)
    if terms := [(*run[:3], folded(run[3].strip()).encode()[:1200]) for run in runs if run[3]]:
        await tx.call("execute", _WRITE, *zip(*terms, strict=True))
    return str(runs[-1]["id"]) if runs else None
