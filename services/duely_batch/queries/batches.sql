-- name: create^
INSERT INTO batches (id, partner_id, job_id, job, records_per_call, name, input_key)
VALUES (:id, :partner_id, :job_id, :job, :records_per_call, :name, :input_key)
RETURNING *;

-- name: find^
SELECT * FROM batches WHERE id = :id AND partner_id = :partner_id;

-- name: page
SELECT * FROM batches
WHERE partner_id = :partner_id AND (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: lock
SELECT * FROM batches WHERE id = ANY(:ids::uuid[]) ORDER BY id FOR NO KEY UPDATE;

-- name: start^
UPDATE batches SET state = 'processing', total = :total, pending = :total WHERE id = :id RETURNING *;

-- name: fail!
UPDATE batches SET state = 'failed', error = :error, finished_at = now() WHERE id = :id;

-- name: add_to_counts^
UPDATE batches
SET pending = pending + :pending, succeeded = succeeded + :succeeded, failed = failed + :failed,
    needs_review = needs_review + :needs_review, changes = changes + 1
WHERE id = :id
RETURNING *;

-- name: begin_gathering!
UPDATE batches SET state = 'gathering' WHERE id = :id;

-- name: publish_summary!
UPDATE batches SET state = 'done', summary_key = :key, revision = revision + 1, finished_at = now() WHERE id = :id;

-- name: next_event^
UPDATE batches SET sequence = sequence + 1 WHERE id = :id RETURNING *, now();
