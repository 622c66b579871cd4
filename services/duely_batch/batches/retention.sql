-- name: expire!
WITH removed AS (
    DELETE FROM batches WHERE id = ANY(ARRAY(
        SELECT id FROM batches
        WHERE finished_at < :before AND state IN ('done', 'failed', 'cancelled') AND pending = 0 AND needs_review = 0
            AND NOT EXISTS (SELECT FROM drops WHERE batch_id = batches.id AND (stale OR writer IS NOT NULL))
            -- A batch is compared again before it sends, and would run once more what a removed one had run.
            AND NOT (succeeded + reversed > 0 AND EXISTS (
                SELECT FROM batches AS repeated
                WHERE repeated.id = batches.duplicate_of AND repeated.created_at < batches.created_at
                    AND (repeated.finished_at IS NULL
                        OR repeated.started AND repeated.failed > repeated.duplicates + repeated.reversed)
            ))
            AND NOT (succeeded + reversed > 0 AND EXISTS (
                SELECT FROM batches AS waiting
                WHERE waiting.job_id = batches.job_id AND waiting.finished_at IS NULL AND NOT waiting.started
                    AND waiting.duplicate_of IS NOT NULL AND (waiting.extends = batches.id OR (
                        batches.created_at < waiting.created_at
                        AND batches.finished_at > waiting.created_at - waiting.looks_back
                    ))
            ))
        ORDER BY finished_at LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING id, partner_id, input_key
), keyed AS (
    INSERT INTO keyed_batches (partner_id, id)
    SELECT partner_id, id FROM removed WHERE EXISTS (SELECT FROM chunks WHERE batch_id = id AND has_keys)
    ON CONFLICT DO NOTHING
)
INSERT INTO expired_batches (id, partner_id, input_key) SELECT id, partner_id, input_key FROM removed;

-- name: expired
SELECT {_ExpiredBatch} FROM expired_batches LIMIT :limit;

-- name: remove_tasks$
WITH old_chunks AS (
    DELETE FROM chunks WHERE batch_id = :id
        AND first_index IN (SELECT first_index FROM chunks WHERE batch_id = :id LIMIT :chunks)
    RETURNING 1
), old_responses AS (
    DELETE FROM responses WHERE batch_id = :id
        AND (call, redrive) IN (SELECT call, redrive FROM responses WHERE batch_id = :id LIMIT :responses)
    RETURNING 1
)
SELECT (SELECT count(*) FROM old_chunks) + (SELECT count(*) FROM old_responses);

-- name: forget!
DELETE FROM expired_batches WHERE id = :id;
