-- name: page
SELECT {LoggedDelivery}
FROM delivery_log
WHERE partner_id = :partner_id
  AND (:subscription_ids::uuid[] IS NULL OR subscription_id = ANY(:subscription_ids))
  AND (:states::text[] IS NULL OR state = ANY(:states))
  AND (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: find
SELECT {DeliveryWithBody} FROM delivery_log WHERE id = :id AND partner_id = :partner_id;

-- name: lock_subscription$
SELECT id FROM subscriptions WHERE id = :id FOR UPDATE;

-- name: was_just_sent_again$
-- Whether the attempt that a person has just asked for has begun. Until it has, asking again adds nothing.
SELECT retried_at > now() - make_interval(secs => :seconds) AND (next_attempt_at <= retried_at) IS NOT TRUE
FROM deliveries WHERE id = :id FOR UPDATE;

-- name: awaits_asked_retry$
SELECT next_attempt_at <= retried_at FROM deliveries WHERE id = :id;

-- name: make_due_unless_in_flight$
-- A first attempt keeps its place in its subject's order.
UPDATE deliveries
SET state = CASE state WHEN 'pending' THEN state ELSE 'retrying' END,
    next_attempt_at = least(next_attempt_at, now()), finished_at = NULL, retried_at = clock_timestamp()
WHERE id = :id AND lease_until IS NULL
RETURNING id;

-- name: retriable
-- The longest untried first, so that a second request goes on to those that the first left.
SELECT {Retriable}
FROM deliveries
WHERE partner_id = :partner_id AND state = ANY(:states::text[]) AND lease_until IS NULL
  AND (:ids::uuid[] IS NULL OR id = ANY(:ids))
  AND (:subscription_ids::uuid[] IS NULL OR subscription_id = ANY(:subscription_ids))
  AND subscription_id IN (SELECT id FROM subscriptions WHERE partner_id = :partner_id)
  AND (state = 'failed' OR next_attempt_at > now())
  AND (retried_at > now() - make_interval(secs => :seconds)) IS NOT TRUE
ORDER BY retried_at NULLS FIRST, created_at
LIMIT :limit;

-- name: make_due_many$
-- Skips what has been tried or retried since it was found. The caller has locked the subscriptions.
WITH moved AS (
    UPDATE deliveries
    SET state = 'retrying', next_attempt_at = now(), finished_at = NULL, retried_at = clock_timestamp()
    WHERE id = ANY(ARRAY(
        SELECT id FROM deliveries
        WHERE id = ANY(:ids::uuid[]) AND state = ANY(:states::text[]) AND lease_until IS NULL
          AND (retried_at > now() - make_interval(secs => :seconds)) IS NOT TRUE
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING 1
)
SELECT count(*) FROM moved;
