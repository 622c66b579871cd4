-- name: lock_overlapping
-- A run that a restore may have forgotten stays queued, and so does any while earlier runs only look unfinished.
SELECT {run.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM runs AS run
WHERE id = ANY(:ids::uuid[]) AND NOT EXISTS (
    SELECT FROM findings
    WHERE service = 'runner' AND NOT nothing_lost AND (least(due_at, nominal_at) <= until OR NOT caught_up)
) AND (
    EXISTS (
        SELECT FROM runs WHERE schedule_id = run.schedule_id AND coalesce(ready_at, lease_until, wake_at) IS NOT NULL
            AND (state = 'waiting' OR (doubted_until IS NOT NULL AND NOT forgotten) OR NOT EXISTS (
                SELECT FROM findings
                WHERE service = 'runner' AND NOT nothing_lost AND least(runs.due_at, runs.nominal_at) <= until
            ))
    ) OR EXISTS (
        SELECT FROM runs WHERE schedule_id = run.schedule_id AND state = 'scheduled' AND ready_at IS NULL
            AND (due_at, nominal_at) < (run.due_at, run.nominal_at) AND NOT EXISTS (
                SELECT FROM findings
                WHERE service = 'runner' AND NOT nothing_lost AND least(runs.due_at, runs.nominal_at) <= until
            )
    )
)
FOR UPDATE;

-- name: any_queued$
SELECT (SELECT true FROM runs WHERE state = 'scheduled' AND ready_at IS NULL ORDER BY schedule_id LIMIT 1);

-- name: lock_release!
SELECT pg_advisory_xact_lock(hashtext('duely.runner.release'));

-- name: release_first_queued$
WITH RECURSIVE heads AS (
    (
        SELECT id, schedule_id FROM runs WHERE state = 'scheduled' AND ready_at IS NULL
        ORDER BY schedule_id, due_at, nominal_at LIMIT 1
    )
    UNION ALL
    SELECT next.* FROM heads, LATERAL (
        SELECT id, schedule_id FROM runs
        WHERE state = 'scheduled' AND ready_at IS NULL AND schedule_id > heads.schedule_id
        ORDER BY schedule_id, due_at, nominal_at LIMIT 1
    ) AS next
), free AS (
    SELECT id FROM runs
    WHERE state = 'scheduled' AND ready_at IS NULL AND id = ANY(ARRAY(
        SELECT id FROM heads WHERE NOT EXISTS (
            SELECT FROM runs
            WHERE schedule_id = heads.schedule_id AND coalesce(ready_at, lease_until, wake_at) IS NOT NULL
        )
    ))
    FOR UPDATE SKIP LOCKED
), released AS (
    UPDATE runs SET ready_at = due_at FROM free WHERE runs.id = free.id RETURNING 1
)
SELECT count(*) FROM released;
