-- name: keep_latest!
INSERT INTO recalled AS old (
    run_id, partner_id, job_id, job, is_one_off, external_id, sequence, state, attempt, try_number, declined_try, until,
    at, error, result
)
SELECT DISTINCT ON (run_id) run_id, partner_id, job_id, job, is_one_off, external_id, sequence, state, attempt,
    try_number, max(declined_try) OVER (PARTITION BY run_id), until, coalesce(at, now()), error, result
FROM unnest(
    :run_id::uuid[], :partner_id::uuid[], :job_id::uuid[], :job::text[], :is_one_off::bool[], :external_id::text[],
    :sequence::int[], :state::text[], :attempt::int[], :try_number::int[], :declined_try::int[], :until::timestamptz[],
    :at::timestamptz[], :error::text[], :result::text[]
) AS new (
    run_id, partner_id, job_id, job, is_one_off, external_id, sequence, state, attempt, try_number, declined_try, until,
    at, error, result
)
ORDER BY run_id, sequence DESC
ON CONFLICT (run_id) DO UPDATE SET
    sequence = excluded.sequence, state = excluded.state, attempt = greatest(old.attempt, excluded.attempt),
    try_number = greatest(old.try_number, excluded.try_number),
    declined_try = greatest(old.declined_try, excluded.declined_try), until = excluded.until, at = excluded.at,
    error = excluded.error, result = excluded.result, recalled_at = now()
WHERE old.sequence < excluded.sequence;

-- name: set_paused!
UPDATE jobs SET paused = :paused, sequence = :sequence, version = version + 1
WHERE id = :id AND sequence < :sequence AND deleted_at IS NULL;

-- name: has_forgotten$
SELECT EXISTS (SELECT FROM findings WHERE service = 'runner' AND cause <> 'dropped_messages' AND NOT caught_up);

-- name: recalled_ids$
SELECT ARRAY(SELECT run_id FROM recalled WHERE run_id > :after ORDER BY run_id LIMIT :limit);

-- name: lost
WITH missing AS (
    SELECT * FROM recalled WHERE at >= :since AND NOT EXISTS (SELECT FROM runs WHERE id = run_id)
), lost (code, subject) AS (
    SELECT 'lost_jobs', concat(job_id, ' (', max(job), ', partner ', partner_id, ')') FROM missing
    WHERE job_id IS NOT NULL AND NOT EXISTS (SELECT FROM jobs WHERE id = job_id)
    GROUP BY job_id, partner_id
    UNION ALL
    SELECT
        CASE WHEN state IN ('done', 'failed', 'cancelled', 'skipped', 'reversed')
            THEN 'lost_runs_ended' ELSE 'lost_runs_unfinished' END,
        concat(run_id, ' (', state, ', job ', job, ', external_id ' || external_id, ', partner ', partner_id, ')')
    FROM missing WHERE is_one_off
    UNION ALL
    SELECT 'runner_dead_letters', id::text FROM dead_letters WHERE created_at >= :since
)
SELECT code, count(*), (array_agg(subject ORDER BY subject))[1 : :most::int] AS subjects FROM lost GROUP BY code;

-- name: remove_old$
WITH removed AS (
    DELETE FROM recalled WHERE run_id = ANY(ARRAY(
        SELECT run_id FROM recalled WHERE recalled_at < :before ORDER BY recalled_at LIMIT :limit
    ))
    RETURNING 1
)
SELECT count(*) FROM removed;

-- name: lost_among$
-- One from before `:since` is no loss: retention has removed it, and its key is free for a new order.
SELECT run_id FROM recalled
WHERE run_id = ANY(:ids::uuid[]) AND at > :since AND NOT EXISTS (SELECT FROM runs WHERE id = run_id)
ORDER BY at DESC LIMIT 1;
