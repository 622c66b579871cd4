-- name: unfinished$
SELECT ARRAY(
    SELECT asked.id FROM unnest(:schedule_ids::uuid[], :run_ids::uuid[]) AS asked (id, last_run)
    WHERE (
        -- With an order, or Postgres might scan the table in hope of an early match.
        SELECT true FROM live_runs
        WHERE schedule_id = asked.id AND state IN ('scheduled', 'started', 'retrying', 'waiting', 'reconciling')
        ORDER BY state LIMIT 1
    ) OR (
        last_run IS NOT NULL AND (SELECT true FROM ended_runs WHERE id = last_run) IS NULL
            AND (SELECT true FROM ignored_runs WHERE id = last_run) IS NULL
    )
);

-- name: ends
SELECT id, state, finished_at AS at, (SELECT paused FROM jobs WHERE id = job_id) IS TRUE AS job_paused
FROM runs WHERE id = ANY(:ids::uuid[]);
