-- name: now$
SELECT now();

-- name: insert_unless_known^
INSERT INTO schedules (
    partner_id, job_id, job, external_id, payload, kind, rule, timezone, start_at, start_fold, next_nominal_at, next_at
)
VALUES (
    :partner_id, :job_id, :job, :external_id, :payload, :kind, :rule, :timezone, :start_at, :start_fold, :nominal_at,
    :due_at
)
ON CONFLICT (partner_id, external_id) WHERE external_id IS NOT NULL DO NOTHING
RETURNING *;

-- name: find^
SELECT * FROM schedules WHERE id = :id AND partner_id = :partner_id;

-- name: page
SELECT *
FROM schedules
WHERE partner_id = :partner_id
  AND (:job::text IS NULL OR job = :job OR job_id::text = lower(:job))
  AND (:state::text IS NULL OR state = :state)
  AND (:external_id::text IS NULL OR external_id = :external_id)
  AND (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: delete^
DELETE FROM schedules
WHERE id = :id AND partner_id = :partner_id
RETURNING id, partner_id, job_id, job, external_id, sequence, clock_timestamp() AS now;
