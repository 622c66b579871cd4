-- name: waiting$
SELECT count(*) FROM deliveries JOIN subscriptions ON subscriptions.id = subscription_id
WHERE next_attempt_at <= now() AND NOT is_held;

-- name: retrying$
SELECT count(*) FROM deliveries JOIN subscriptions ON subscriptions.id = subscription_id
WHERE next_attempt_at IS NOT NULL AND state = 'retrying';

-- name: events$
SELECT count(*) FROM waiting_events;
