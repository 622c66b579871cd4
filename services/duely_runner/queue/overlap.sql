-- name: lock_overlapping
-- A run that a restore may have forgotten stays queued, and so does any while earlier runs only look unfinished.
SELECT {run.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM live_runs AS run
WHERE id = ANY(:ids::uuid[]) AND NOT EXISTS (
    SELECT FROM findings
    WHERE service = 'runner' AND NOT nothing_lost AND (least(due_at, nominal_at) <= until OR NOT caught_up)
) AND (
    EXISTS (
        SELECT FROM live_runs WHERE schedule_id = run.schedule_id AND coalesce(ready_at, lease_until, wake_at) IS NOT NULL
            AND (state = 'waiting' OR (doubted_until IS NOT NULL AND NOT forgotten) OR NOT EXISTS (
                SELECT FROM findings
                WHERE service = 'runner' AND NOT nothing_lost AND least(live_runs.due_at, live_runs.nominal_at) <= until
            ))
    ) OR EXISTS (
        SELECT FROM live_runs WHERE schedule_id = run.schedule_id AND state = 'scheduled' AND ready_at IS NULL
            AND (due_at, nominal_at) < (run.due_at, run.nominal_at) AND NOT EXISTS (
                SELECT FROM findings
                WHERE service = 'runner' AND NOT nothing_lost AND least(live_runs.due_at, live_runs.nominal_at) <= until
            )
    )
)
FOR UPDATE;

-- name: any_queued$
SELECT (SELECT true FROM live_runs WHERE state = 'scheduled' AND ready_at IS NULL ORDER BY schedule_id LIMIT 1);

-- name: lock_release!
SELECT pg_advisory_xact_lock(hashtext('duely.runner.release'));

-- name: release_first_queued$
WITH RECURSIVE heads AS (
    (
        SELECT id, schedule_id FROM live_runs WHERE state = 'scheduled' AND ready_at IS NULL
        ORDER BY schedule_id, due_at, nominal_at LIMIT 1
    )
    UNION ALL
    SELECT next.* FROM heads, LATERAL (
        SELECT id, schedule_id FROM live_runs
        WHERE state = 'scheduled' AND ready_at IS NULL AND schedule_id > heads.schedule_id
        ORDER BY schedule_id, due_at, nominal_at LIMIT 1
    ) AS next
), free AS (
    SELECT id FROM live_runs
    WHERE (state = 'scheduled' AND ready_at IS NULL) IS TRUE AND id = ANY(ARRAY(
        -- In two parts, so that a run at work is found without reading those that are queued behind it.
        SELECT id FROM heads WHERE (
            SELECT true FROM live_runs
            WHERE schedule_id = heads.schedule_id AND state IN ('started', 'retrying', 'waiting', 'reconciling') LIMIT 1
        ) IS NULL AND (
            SELECT true FROM live_runs
            WHERE schedule_id = heads.schedule_id AND state = 'scheduled' AND (ready_at IS NOT NULL) IS TRUE
            ORDER BY due_at LIMIT 1
        ) IS NULL
    ))
    FOR UPDATE SKIP LOCKED
), released AS (
    UPDATE live_runs SET ready_at = greatest(due_at, now()) WHERE id = ANY(ARRAY(SELECT id FROM free)) RETURNING 1
)
SELECT count(*) FROM released;
