-- name: unfinished$
-- A range with an order, where EXISTS would let Postgres scan the table in hope of an early match.
SELECT ARRAY(
    SELECT asked.id FROM unnest(:schedule_ids::uuid[], :run_ids::uuid[]) AS asked (id, last_run)
    WHERE (
        SELECT true FROM runs
        WHERE schedule_id BETWEEN asked.id AND asked.id AND coalesce(ready_at, lease_until, wake_at) IS NOT NULL
        ORDER BY schedule_id LIMIT 1
    ) OR (
        SELECT true FROM runs
        WHERE schedule_id BETWEEN asked.id AND asked.id AND state = 'scheduled' AND ready_at IS NULL
        ORDER BY schedule_id, due_at, nominal_at LIMIT 1
    ) OR (
        last_run IS NOT NULL AND (SELECT true FROM runs WHERE id = last_run) IS NULL AND (
            SELECT true FROM cycles
            WHERE schedule_id BETWEEN asked.id AND asked.id AND ignored_ids IS NOT NULL AND last_run = ANY(ignored_ids)
            ORDER BY schedule_id LIMIT 1
        ) IS NULL
    )
);

-- name: ends
SELECT id, state, finished_at AS at, (SELECT paused FROM jobs WHERE id = job_id) IS TRUE AS job_paused
FROM runs WHERE id = ANY(:ids::uuid[]);
