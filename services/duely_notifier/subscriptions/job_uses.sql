-- name: count$
SELECT count(*) FROM subscriptions WHERE partner_id = :partner_id AND job_id = :job_id;

-- name: delete$
-- In the order in which the inbox locks them.
WITH deleted AS (
    DELETE FROM subscriptions WHERE id = ANY(ARRAY(
        SELECT id FROM subscriptions WHERE partner_id = :partner_id AND job_id = :job_id ORDER BY id FOR UPDATE
    ))
    RETURNING 1
)
SELECT count(*) FROM deleted;

-- name: jobs_named$
SELECT ARRAY(
    SELECT DISTINCT job_id FROM subscriptions WHERE job_id > :after AND disabled_at IS NULL ORDER BY job_id LIMIT :limit
);

-- name: disable!
-- Only once nothing waits, so that the job's last events are still delivered.
UPDATE subscriptions SET disabled_at = now(), disabled_reason = 'its job was deleted', next_claim_at = NULL
WHERE id = ANY(ARRAY(
    SELECT id FROM subscriptions WHERE job_id = :job_id AND disabled_at IS NULL AND NOT EXISTS (
        SELECT FROM deliveries WHERE subscription_id = subscriptions.id AND next_attempt_at IS NOT NULL
    ) AND NOT EXISTS (
        SELECT FROM deliveries WHERE subscription_id = subscriptions.id AND lease_until IS NOT NULL
    ) AND NOT EXISTS (
        SELECT FROM waiting_events WHERE partner_id = subscriptions.partner_id
    )
    FOR UPDATE SKIP LOCKED
));
