-- name: lock_live
SELECT {StoredBatch} FROM batches
WHERE id = (
    SELECT live.id FROM partners, LATERAL (
        SELECT id FROM batches WHERE partner_id = partners.id AND finished_at IS NULL AND stop IS NULL LIMIT 1
    ) AS live
    WHERE closed_at IS NOT NULL AND NOT removed LIMIT 1
) AND finished_at IS NULL AND stop IS NULL
FOR NO KEY UPDATE SKIP LOCKED;

-- name: next_to_remove$
SELECT id FROM partners WHERE closed_at < :before AND NOT removed ORDER BY closed_at LIMIT 1;

-- name: expire$
-- Whatever their state. One that a worker has is left, as that may still write to the store.
WITH removed AS (
    DELETE FROM batches WHERE id = ANY(ARRAY(
        SELECT id FROM batches WHERE partner_id = :id AND work IS DISTINCT FROM 'leased'
        LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING id, partner_id, input_key
), keyed AS (
    INSERT INTO keyed_batches (partner_id, id)
    SELECT partner_id, id FROM removed WHERE EXISTS (SELECT FROM chunks WHERE batch_id = id AND has_keys)
    ON CONFLICT DO NOTHING
), expired AS (
    INSERT INTO expired_batches (id, partner_id, input_key) SELECT id, partner_id, input_key FROM removed
)
SELECT EXISTS (SELECT FROM batches WHERE partner_id = :id) OR EXISTS (SELECT FROM expired_batches WHERE partner_id = :id);

-- name: remove_keys$
-- Keys have no index by batch, which would slow every file that has them. So this walks through all of them, once.
WITH seen AS (
    SELECT key, batch_id FROM record_keys
    WHERE key > (SELECT keys_after FROM partners WHERE id = :id)
        AND EXISTS (SELECT FROM keyed_batches WHERE partner_id = :id)
    ORDER BY key LIMIT :limit
), gone AS (
    DELETE FROM record_keys WHERE key = ANY(ARRAY(
        SELECT key FROM seen JOIN keyed_batches ON partner_id = :id AND id = batch_id
    ))
)
UPDATE partners SET keys_after = last.key FROM (SELECT key FROM seen ORDER BY key DESC LIMIT 1) AS last
WHERE id = :id
RETURNING true;

-- name: forget_keyed$
WITH gone AS (
    DELETE FROM keyed_batches
    WHERE partner_id = :id AND id IN (SELECT id FROM keyed_batches WHERE partner_id = :id LIMIT :limit)
    RETURNING id
), reopened AS (
    DELETE FROM reopened_keys WHERE batch_id IN (SELECT id FROM gone)
)
SELECT count(*) FROM gone;

-- name: drops$
-- A folder may spell the id in capitals, or without its hyphens.
SELECT ARRAY(
    SELECT key FROM drops WHERE strpos(replace(lower(split_part(key, '/', 2)), '-', ''), :hex) > 0 LIMIT :limit
);

-- name: forget_drops!
DELETE FROM drops WHERE key = ANY(:keys::text[]);

-- name: mark_removed!
UPDATE partners SET removed = true WHERE id = :id;
