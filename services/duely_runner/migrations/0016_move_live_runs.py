"""Moves the runs that have not ended to their own table. Those that have ended stay where they are."""

from duely_platform.db.database import Transaction

_MOVE = """
    WITH step AS (
        SELECT id, state FROM ended_runs WHERE $1::uuid IS NULL OR id > $1 ORDER BY id LIMIT 5000
    ), live AS (
        SELECT id FROM step WHERE state NOT IN ('done', 'failed', 'cancelled', 'skipped', 'reversed')
    ), copied AS (
        INSERT INTO live_runs SELECT * FROM ended_runs WHERE id = ANY(ARRAY(SELECT id FROM live))
    ), places AS (
        UPDATE ended_runs SET state = NULL, payload = NULL, result = NULL WHERE id = ANY(ARRAY(SELECT id FROM live))
    )
    SELECT id::text FROM step ORDER BY step.id DESC LIMIT 1"""


async def step(tx: Transaction, position: str | None) -> str | None:
    last: str | None = await tx.call("fetchval", _MOVE, position)
    return last
