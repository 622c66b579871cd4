-- name: passed
SELECT {_Expected} FROM deadlines WHERE deadline <= :now ORDER BY deadline LIMIT :limit;

-- name: lock$
-- It never waits for dispatch, and no two replicas judge one schedule at once.
SELECT ARRAY(SELECT id FROM schedules WHERE id = ANY(:ids::uuid[]) FOR NO KEY UPDATE SKIP LOCKED);

-- name: take
-- Not one that a message has met, or an edit has put off, since the runner was asked.
DELETE FROM deadlines WHERE (schedule_id, nominal_at) IN (
    SELECT own.* FROM unnest(:ids::uuid[], :times::timestamptz[]) AS asked (id, at), LATERAL (
        SELECT schedule_id, nominal_at FROM deadlines
        WHERE (schedule_id, nominal_at) = (asked.id, asked.at) AND deadline <= :now FOR UPDATE SKIP LOCKED
    ) AS own
)
RETURNING {_Expected};

-- name: mark
-- Returns those that were not overdue before. The inbox writes the same row of `last_runs`, so no success slips by.
WITH missed AS (
    SELECT id AS schedule_id, min(deadline) AS first, max(deadline) AS last
    FROM unnest(:ids::uuid[], :deadlines::timestamptz[]) AS missed (id, deadline) GROUP BY id
), noted AS (
    INSERT INTO last_runs AS kept (schedule_id, missed_at) SELECT schedule_id, last FROM missed ORDER BY schedule_id
    ON CONFLICT (schedule_id) DO UPDATE SET
        missed_at = greatest(kept.missed_at, excluded.missed_at),
        recovering = (kept.success_at > greatest(kept.missed_at, excluded.missed_at)) IS TRUE
)
UPDATE schedules SET overdue_since = first, sequence = next_sequence(sequence)
FROM missed WHERE id = schedule_id AND overdue_since IS NULL
RETURNING {Subject};

-- name: lock_recovering$
SELECT ARRAY(
    SELECT id FROM last_runs JOIN schedules ON id = schedule_id WHERE recovering
    LIMIT :limit FOR NO KEY UPDATE OF schedules, last_runs SKIP LOCKED
);

-- name: recover
-- The cycles before the success belong to the trouble that has just ended, and raise no second alarm.
WITH recovered AS (
    UPDATE last_runs SET missed_at = NULL, recovering = false WHERE schedule_id = ANY(:ids::uuid[])
    RETURNING schedule_id, success_at, success_due_at
), dropped AS (
    DELETE FROM deadlines WHERE (schedule_id, nominal_at) IN (
        SELECT schedule_id, nominal_at FROM deadlines JOIN recovered USING (schedule_id)
        WHERE due_at < success_due_at OR deadline < success_at FOR UPDATE OF deadlines SKIP LOCKED
    )
)
UPDATE schedules SET overdue_since = NULL, sequence = next_sequence(sequence) WHERE id = ANY(:ids)
RETURNING {Subject};
