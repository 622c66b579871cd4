-- name: bury!
INSERT INTO dead_letters (id, queue, topic, key, value, error, partner_id, written_at)
VALUES (:id, :queue, :topic, :key, :value, :error, :partner_id, coalesce(to_timestamp(:written_at), now()))
ON CONFLICT (id) DO UPDATE SET error = excluded.error;

-- name: page
SELECT {StoredLetter}, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, octet_length(key) + octet_length(value) + octet_length(error) AS size
        FROM dead_letters
        WHERE (:queue::text IS NULL OR queue = :queue) AND (created_at, id) < (:before_at, :before_id)
        ORDER BY created_at DESC, id DESC
        LIMIT :limit
    ) AS page
    WINDOW listed AS (ORDER BY created_at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY created_at DESC, id DESC;

-- name: take
DELETE FROM dead_letters WHERE id = :id RETURNING {StoredLetter}, now() - written_at AS age;

-- name: count$
SELECT count(*) FROM dead_letters;

-- name: remove_of_closed$
-- Each service on the bus keeps `partners`.
WITH removed AS (
    DELETE FROM dead_letters WHERE id = ANY(ARRAY(
        SELECT id FROM dead_letters WHERE partner_id IN (SELECT id FROM partners WHERE closed_at < :before)
        LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING 1
)
SELECT count(*) FROM removed;
