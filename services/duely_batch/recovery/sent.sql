-- name: messages
SELECT {Stretch} FROM recalled_records WHERE batch_id = :batch_id ORDER BY id;

-- name: message$
SELECT message FROM recalled_records WHERE id = :id;

-- name: forget!
DELETE FROM recalled_records WHERE batch_id = :batch_id;

-- name: begin_redrive
UPDATE batches
SET state = 'processing', redrive = :redrive, told = '{}', stop = NULL, stop_reason = NULL, error = NULL,
    finished_at = NULL, work = NULL, work_at = NULL
WHERE id = :id
RETURNING {StoredBatch};

-- name: next_pending
SELECT {StoredChunk} FROM chunks WHERE batch_id = :batch_id AND first_index > :after AND pending + needs_review > 0
ORDER BY first_index LIMIT 1;
