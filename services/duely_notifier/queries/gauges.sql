-- name: waiting$
SELECT count(*) FROM deliveries JOIN subscriptions ON subscriptions.id = subscription_id
WHERE next_attempt_at <= now() AND disabled_at IS NULL;
