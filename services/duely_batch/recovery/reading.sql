-- name: lease
-- The workers claim nothing during a hold, and the lease outlasts any file.
UPDATE batches SET work = 'leased', work_at = now() + interval '1 day', attempt = attempt + 1 WHERE id = :id
RETURNING {StoredBatch};
