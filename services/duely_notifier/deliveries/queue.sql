-- name: bring_next_claims_forward!
-- Locks even a row that will not change. A claim under way cannot see the new deliveries, so it must commit first.
-- Only `locked` sees what that claim wrote: a condition on `s` would be judged on the row from before the wait.
WITH locked AS (
    SELECT id, next_claim_at, CASE WHEN NOT is_held THEN now() + delay END AS wanted
    FROM subscriptions JOIN unnest(:ids::uuid[], :delays::interval[]) AS woken (id, delay) USING (id)
    ORDER BY id
    FOR UPDATE OF subscriptions
)
UPDATE subscriptions AS s SET next_claim_at = locked.wanted
FROM locked WHERE s.id = locked.id AND locked.wanted < coalesce(locked.next_claim_at, 'infinity');

-- name: lock_due_subscriptions
SELECT {_DueSubscription}
FROM subscriptions
WHERE next_claim_at <= now() AND id <> ALL(:full_subscriptions::uuid[]) AND partner_id <> ALL(:full_partners::uuid[])
ORDER BY next_claim_at
LIMIT :limit
FOR UPDATE SKIP LOCKED;

-- name: lease_startable
-- Looks at a few of each subscription's oldest deliveries, until it has enough. Retries are unordered.
-- For first attempts, take each subject's lowest sequence, unless one is already in flight.
WITH chosen AS (
    SELECT startable.id
    FROM unnest(:ids::uuid[], :rooms::integer[]) AS allotted (subscription_id, room)
    CROSS JOIN LATERAL (
        SELECT coalesce(head.id, oldest.id) AS id
        FROM (
            SELECT id, subject, state, next_attempt_at
            FROM deliveries
            WHERE subscription_id = allotted.subscription_id AND next_attempt_at <= statement_timestamp()
            ORDER BY next_attempt_at
            LIMIT 4 * allotted.room + 16
        ) AS oldest
        LEFT JOIN LATERAL (
            SELECT id, attempt
            FROM deliveries
            WHERE oldest.state = 'pending'
              AND subscription_id = allotted.subscription_id AND subject = oldest.subject AND state = 'pending'
            ORDER BY attempt DESC, sequence
            LIMIT 1
        ) AS head ON true
        WHERE head.id IS NULL OR head.attempt = 0
        LIMIT allotted.room
    ) AS startable
), leased AS (
    UPDATE deliveries
    SET attempt = attempt + 1, next_attempt_at = NULL, lease_until = now() + :lease::interval
    WHERE id = ANY(array(SELECT id FROM chosen))
    RETURNING id, attempt, subscription_id, partner_id, event_id, type, subject, body
)
SELECT {Attempt}
FROM leased JOIN (
    SELECT id AS subscription_id, url, listener, secret, format, credentials,
           (SELECT array_agg(address) FROM unnest(email_to) AS address WHERE address <> ALL(withheld)) AS email_to
    FROM subscriptions WHERE id = ANY(:ids::uuid[])
) AS destinations USING (subscription_id);

-- name: reset_next_claims!
-- Never earlier than now, so that other subscriptions that are due are served first.
UPDATE subscriptions AS s
SET next_claim_at = (
    SELECT greatest(next_attempt_at, now())
    FROM deliveries
    WHERE subscription_id = s.id AND next_attempt_at IS NOT NULL
    ORDER BY next_attempt_at
    LIMIT 1
)
WHERE id = ANY(:ids::uuid[]);

-- name: extend_own_leases!
-- Skips locked rows, as their outcomes are being recorded.
UPDATE deliveries
SET lease_until = now() + :lease::interval
WHERE id = ANY(array(
    SELECT id
    FROM deliveries JOIN unnest(:ids::uuid[], :attempts::integer[]) AS in_flight (id, attempt) USING (id, attempt)
    WHERE lease_until IS NOT NULL
    FOR UPDATE OF deliveries SKIP LOCKED
));

-- name: finish_current_attempts
-- Returns one row for each subscription, which sums up its attempts.
WITH finished AS (
    UPDATE deliveries AS d
    SET state = ended.state, status = ended.status, error = ended.error, reply = ended.reply, lease_until = NULL,
        attempt = d.attempt - (NOT ended.counts)::integer,
        next_attempt_at = now() + ended.delay, finished_at = CASE WHEN ended.delay IS NULL THEN now() END
    FROM unnest(
        :ids::uuid[], :attempts::integer[], :states::text[], :statuses::smallint[], :errors::text[], :delays::interval[],
        :gone_urls::text[], :counts::boolean[], :replies::text[]
    ) AS ended (id, attempt, state, status, error, delay, gone_url, counts, reply)
    WHERE d.id = ended.id AND d.attempt = ended.attempt AND d.lease_until IS NOT NULL
    RETURNING d.subscription_id, ended.delay, ended.state, ended.gone_url
)
SELECT subscription_id, min(delay) AS delay, bool_or(state = 'delivered') AS any_delivered,
       bool_and(state = 'delivered') AS all_delivered, max(gone_url) AS gone_url
FROM finished
GROUP BY subscription_id;

-- name: judge_subscriptions
-- Returns the subscriptions that it disables. A day with no attempt restarts `failing_since`, and a 410 counts only
-- against the URL that gave it. Locks, in order, every row that bring_next_claims_forward may lock next.
WITH tallied AS (
    SELECT id, disabled_at IS NULL AS was_enabled, gone_url = url AS gone,
           CASE
               WHEN any_delivered THEN NULL
               WHEN last_failed_at < now() - interval '1 day' THEN now()
               ELSE coalesce(failing_since, now())
           END AS since
    FROM subscriptions
    JOIN unnest(:ids::uuid[], :any_delivered::boolean[], :all_delivered::boolean[], :gone_urls::text[])
        AS ended (id, any_delivered, all_delivered, gone_url) USING (id)
    WHERE NOT all_delivered OR failing_since IS NOT NULL
    ORDER BY id
    FOR UPDATE OF subscriptions
), judged AS (
    SELECT id, since, CASE
        WHEN NOT was_enabled THEN NULL
        WHEN gone THEN 'the receiver answered 410 Gone'
        WHEN since < now() - make_interval(days => :days) THEN format('every attempt failed for %s days', :days::integer)
    END AS reason
    FROM tallied
), updated AS (
    UPDATE subscriptions AS s
    SET failing_since = since, last_failed_at = CASE WHEN since IS NOT NULL THEN now() END,
        disabled_reason = coalesce(reason, disabled_reason),
        disabled_at = CASE WHEN reason IS NULL THEN disabled_at ELSE now() END,
        next_claim_at = CASE WHEN reason IS NULL THEN next_claim_at END
    FROM judged
    WHERE s.id = judged.id
    RETURNING s.id, reason
)
SELECT {_Disabled} FROM updated WHERE reason IS NOT NULL;

-- name: lock_expired
SELECT {_Expired} FROM deliveries WHERE lease_until < now() LIMIT :limit FOR UPDATE SKIP LOCKED;
