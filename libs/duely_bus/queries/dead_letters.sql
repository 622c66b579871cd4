-- name: bury!
INSERT INTO dead_letters (id, queue, topic, key, value, error) VALUES (:id, :queue, :topic, :key, :value, :error)
ON CONFLICT (id) DO UPDATE SET error = excluded.error;

-- name: page
SELECT * FROM dead_letters
WHERE (:queue::text IS NULL OR queue = :queue) AND (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: take^
DELETE FROM dead_letters WHERE id = :id RETURNING *;
