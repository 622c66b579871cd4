-- name: count$
SELECT count(*) FROM subscriptions WHERE partner_id = :partner_id;

-- name: insert^
INSERT INTO subscriptions (partner_id, events, job_id, job, schedule_id, url, secret)
VALUES (:partner_id, :events, :job_id, :job, :schedule_id, :url, :secret)
RETURNING *;

-- name: find^
SELECT * FROM subscriptions WHERE id = :id AND partner_id = :partner_id;

-- name: page
SELECT *
FROM subscriptions
WHERE partner_id = :partner_id AND (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: delete$
DELETE FROM subscriptions WHERE id = :id AND partner_id = :partner_id RETURNING id;
