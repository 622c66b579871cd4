-- name: add!
-- A request whose work takes several transactions adds to the count of its one entry in each.
INSERT INTO audit (id, owner, action, subject, is_part, key_id, key_name, request_id, before, after, count)
VALUES (:id, :owner, :action, :subject, false, :key_id, :key_name, :request_id, :before, :after, :count)
ON CONFLICT (id) DO UPDATE SET count = audit.count + excluded.count;

-- name: add_parts!
INSERT INTO audit (id, owner, is_part, key_id, key_name, request_id, action, subject, before, after)
SELECT gen_random_uuid(), :owner, true, :key_id, :key_name, :request_id, *
FROM unnest(:actions::text[], :subjects::uuid[], :befores::text[], :afters::text[]);

-- name: add_own!
INSERT INTO audit (id, is_part, key_name, owner, action, subject, before, after)
SELECT gen_random_uuid(), true, 'Duely', *
FROM unnest(:owners::uuid[], :actions::text[], :subjects::uuid[], :befores::text[], :afters::text[]);

-- name: page
SELECT {StoredEntry}, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, coalesce(octet_length(before), 0) + coalesce(octet_length(after), 0) AS size FROM audit
        WHERE owner = :owner AND (:subjects::uuid[] IS NOT NULL OR NOT is_part)
            AND (:subjects IS NULL OR subject = ANY(:subjects))
            AND (:key_ids::uuid[] IS NULL OR key_id = ANY(:key_ids))
            AND (:since::timestamptz IS NULL OR at >= :since) AND (:until::timestamptz IS NULL OR at <= :until)
            AND (at, id) < (:before_at, :before_id)
        ORDER BY at DESC, id DESC
        LIMIT :limit::int + 1
    ) AS page
    WINDOW listed AS (ORDER BY at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY at DESC, id DESC
LIMIT :limit;

-- name: remove_old$
WITH removed AS (
    DELETE FROM audit WHERE id = ANY(ARRAY(
        SELECT id FROM audit WHERE at < now() - :retention::interval ORDER BY at LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING 1
)
SELECT count(*) FROM removed;
