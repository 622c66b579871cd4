-- name: next_pending
SELECT {DetailedTasks} FROM chunks
WHERE batch_id = :batch_id AND first_index > :after AND pending > 0 AND (has_keys OR :all)
ORDER BY first_index LIMIT 1;

-- name: holders
-- A look-up for each key, whatever the statistics say of a table that a large file is filling.
SELECT {_Holder} FROM unnest(:keys::uuid[]) AS wanted (id), LATERAL (
    SELECT *, taken_at > now() - :period::interval AS is_recent FROM record_keys WHERE key = wanted.id LIMIT 1
) AS holder;

-- name: reopened
SELECT {_Holder} FROM (
    SELECT *, taken_at > now() - :period::interval AS is_recent FROM reopened_keys WHERE key = ANY(:keys::uuid[])
) AS holder;

-- name: reopen!
INSERT INTO reopened_keys (key, batch_id, first_index, index, taken_at, keep_until)
SELECT key, :batch_id::uuid, :first_index::int, index, now(), now() + period
FROM unnest(:keys::uuid[], :indexes::int[], :periods::interval[]) AS new (key, index, period)
ON CONFLICT DO NOTHING;

-- name: holders_chunk
SELECT {StoredTasks}, EXISTS (
    SELECT FROM batches WHERE id = :batch_id AND (unscreened OR NOT started)
) AS waits
FROM chunks WHERE batch_id = :batch_id AND first_index = :first_index;

-- name: take!
INSERT INTO record_keys (key, batch_id, first_index, index, taken_at, keep_until)
SELECT key, :batch_id::uuid, :first_index::int, index, now(), now() + period
FROM unnest(:keys::uuid[], :indexes::int[], :periods::interval[]) AS new (key, index, period)
ON CONFLICT (key) DO UPDATE SET
    batch_id = excluded.batch_id, first_index = excluded.first_index, index = excluded.index,
    taken_at = excluded.taken_at, keep_until = excluded.keep_until;

-- name: with_failed_keys
SELECT {DetailedTasks} FROM chunks WHERE batch_id = :batch_id AND has_keys AND failed > 0 LIMIT :limit;

-- name: free!
WITH freed AS (
    DELETE FROM record_keys USING unnest(:keys::uuid[], :indexes::int[]) AS failed (key, index)
    WHERE record_keys.key = failed.key AND batch_id = :batch_id AND record_keys.index = failed.index
), freed_again AS (
    DELETE FROM reopened_keys USING unnest(:keys::uuid[], :indexes::int[]) AS failed (key, index)
    WHERE reopened_keys.key = failed.key AND batch_id = :batch_id AND reopened_keys.index = failed.index
)
DELETE FROM chunks WHERE batch_id = :batch_id AND first_index = ANY(:chunks::int[]);

-- name: remove_ended$
WITH gone AS (
    DELETE FROM record_keys WHERE key = ANY(ARRAY(
        SELECT key FROM record_keys
        WHERE keep_until < now() AND NOT EXISTS (SELECT FROM batches WHERE id = batch_id AND pending + needs_review > 0)
        ORDER BY keep_until LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING 1
), gone_again AS (
    DELETE FROM reopened_keys WHERE (key, batch_id, index) IN (
        SELECT key, batch_id, index FROM reopened_keys
        WHERE keep_until < now() AND NOT EXISTS (SELECT FROM batches WHERE id = batch_id AND pending + needs_review > 0)
        ORDER BY keep_until LIMIT :limit FOR UPDATE SKIP LOCKED
    )
    RETURNING 1
)
SELECT (SELECT count(*) FROM gone) + (SELECT count(*) FROM gone_again);
