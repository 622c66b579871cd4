-- name: versions
SELECT {_Version} FROM drops WHERE key = ANY(:keys::text[]);

-- name: known_folders$
SELECT ARRAY(
    SELECT 'input/' || split_part(key, '/', 2) FROM drops WHERE cardinality(batch_ids) > 0
    UNION
    SELECT 'input/' || partner_id FROM batches
);

-- name: lock
-- The update only takes the lock.
INSERT INTO drops (key, version) VALUES (:key, '')
ON CONFLICT (key) DO UPDATE SET version = drops.version
RETURNING {StoredDrop};

-- name: note$
UPDATE drops
SET version = :version, batch_id = :batch_id, error = :error, batch_ids = :batch_ids,
    stale = stale OR (batch_id, error) IS DISTINCT FROM (:batch_id::uuid, :error::text)
WHERE key = :key
RETURNING now();

-- name: leave_output!
UPDATE drops SET stale = false WHERE key = :key;

-- name: sizes$
SELECT sizes FROM drops WHERE key = :key;

-- name: note_size!
UPDATE drops SET sizes = trim_array(:size::bigint || sizes, greatest(cardinality(sizes) + 1 - :most::int, 0))
WHERE key = :key;

-- name: last_that_ran$
-- Or that may have run, since it is yet to be read or is no longer kept.
SELECT id FROM unnest(:ids::uuid[]) WITH ORDINALITY AS earlier (id, place) LEFT JOIN batches USING (id)
WHERE state IS NULL OR state = 'received' OR pending + succeeded + needs_review + reversed > 0
ORDER BY place DESC LIMIT 1;

-- name: claim
UPDATE drops SET stale = false, writer = gen_random_uuid(), write_at = now() + :lease::interval
WHERE key = (
    SELECT key FROM drops WHERE (stale OR writer IS NOT NULL) AND write_at <= now()
        AND split_part(key, '/', 2) <> ALL(:not_of::text[])
    ORDER BY write_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING {StoredDrop};

-- name: batch
SELECT {StoredBatch} FROM batches WHERE id = :id;

-- name: extend_if_current$
UPDATE drops SET write_at = now() + :lease::interval WHERE key = :key AND writer = :writer RETURNING true;

-- name: release!
-- If the lease was lost, what this writer did is in doubt, so the file is written once more.
UPDATE drops
SET stale = stale OR writer IS DISTINCT FROM :writer,
    write_at = CASE WHEN writer = :writer THEN now() ELSE write_at END,
    writer = nullif(writer, :writer)
WHERE key = :key;
