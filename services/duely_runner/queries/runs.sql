-- name: use_one_snapshot!
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;

-- name: find^
SELECT runs.*, (SELECT name FROM jobs WHERE id = job_id) AS job FROM runs WHERE id = :id AND partner_id = :partner_id;

-- name: history
SELECT * FROM history WHERE run_id = :id ORDER BY position;

-- name: steps
SELECT *, CASE WHEN finished_at IS NULL THEN 'started' ELSE 'done' END AS state
FROM steps WHERE run_id = :id ORDER BY started_at;

-- name: page
SELECT id, job_id, (SELECT name FROM jobs WHERE id = job_id) AS job, schedule_id, external_id, batch_id, record_index,
    state, attempt, CASE WHEN :details THEN result END AS result, error, nominal_at, due_at, started_at, finished_at,
    ready_at, deadline, cancelling
FROM runs
WHERE partner_id = :partner_id
    AND (:job_id::uuid IS NULL OR job_id = :job_id)
    AND (:schedule_id::uuid IS NULL OR schedule_id = :schedule_id)
    AND (:external_id::text IS NULL OR external_id = :external_id)
    AND (:batch_id::uuid IS NULL OR batch_id = :batch_id)
    AND (:state::text IS NULL OR state = :state)
    AND (:states::text[] IS NULL OR state = ANY(:states))
    AND (:since::timestamptz IS NULL OR due_at >= :since)
    AND (:until::timestamptz IS NULL OR due_at <= :until)
    AND (due_at, id) < (:before_at, :before_id)
ORDER BY due_at DESC, id DESC
LIMIT :limit;

-- name: count
SELECT state, count(*) FROM runs
WHERE partner_id = :partner_id
    AND (:job_id::uuid IS NULL OR job_id = :job_id)
    AND (:schedule_id::uuid IS NULL OR schedule_id = :schedule_id)
    AND (:external_id::text IS NULL OR external_id = :external_id)
    AND (:batch_id::uuid IS NULL OR batch_id = :batch_id)
    AND (:state::text IS NULL OR state = :state)
    AND (:since::timestamptz IS NULL OR due_at >= :since)
    AND (:until::timestamptz IS NULL OR due_at <= :until)
GROUP BY state;

-- name: lock
SELECT runs.*, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM runs WHERE id = ANY(:ids::uuid[]) AND partner_id = :partner_id
ORDER BY id FOR UPDATE;

-- name: jobs
SELECT * FROM jobs WHERE id = ANY(:ids::uuid[]);
