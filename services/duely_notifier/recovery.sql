-- name: sending
SELECT id, partner_id, count(*) OVER () AS total FROM subscriptions
WHERE disabled_at IS NULL AND created_at <= :until ORDER BY partner_id, id LIMIT :most;
