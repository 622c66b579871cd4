-- name: seconds_to_next$
SELECT extract(epoch FROM min(wake_at) - now())::float FROM live_runs
WHERE wake_at IS NOT NULL AND (state = 'waiting' OR schedule_id IS NULL);

-- name: lock_due
SELECT {live_runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM live_runs WHERE wake_at <= now() AND (state = 'waiting' OR schedule_id IS NULL)
ORDER BY wake_at LIMIT :limit FOR UPDATE SKIP LOCKED;

-- name: lock_due_tries
SELECT {live_runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM live_runs WHERE id = ANY(ARRAY(
        SELECT id FROM live_runs WHERE wake_at <= now() AND state = 'retrying' AND schedule_id IS NOT NULL
        ORDER BY wake_at LIMIT 2 * :limit::int
    ))
    AND wake_at <= now() AND state = 'retrying' AND schedule_id = ANY(:schedule_ids::uuid[])
FOR UPDATE SKIP LOCKED;

-- name: schedules_with_due_tries$
SELECT ARRAY(SELECT DISTINCT schedule_id FROM (
    SELECT schedule_id FROM live_runs WHERE wake_at <= now() AND state = 'retrying' AND schedule_id IS NOT NULL
    ORDER BY wake_at LIMIT :limit
) AS due);
