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
