-- name: lock
SELECT {StoredJob} FROM jobs WHERE id = ANY(:ids::uuid[]) AND breaker AND deleted_at IS NULL
ORDER BY id FOR NO KEY UPDATE;

-- name: loads
SELECT id, (SELECT count(*) FROM live_runs WHERE job_id = job.id AND lease_until IS NOT NULL) AS leased,
    EXISTS (SELECT FROM live_runs WHERE job_id = job.id AND priority IN (0, 1) AND ready_at <= now()) AS has_ready_runs,
    statement_timestamp() AS now
FROM unnest(:ids::uuid[]) AS job (id);

-- name: store
UPDATE jobs
SET health = :health, down = :down, wait_until = :wait_until, most_calls = :most_calls,
    sequence = greatest(sequence + :events, :events * (SELECT sequence_floor FROM progress))
WHERE id = :id
RETURNING sequence, statement_timestamp() AS now;
