-- name: count$
SELECT count(*) FROM subscriptions WHERE partner_id = :partner_id;

-- name: insert
INSERT INTO subscriptions (
    partner_id, name, owner, events, job_id, job, schedule_id, url, format, header_names, credentials, email_to,
    listener, secret, disabled_at, disabled_reason
)
VALUES (
    :partner_id, :name, :owner, :events, :job_id, :job, :schedule_id, :url, :format, :header_names, :credentials,
    :email_to, :listener, :secret, CASE WHEN NOT :enabled THEN now() END,
    CASE WHEN NOT :enabled THEN 'it was disabled through the API' END
)
RETURNING {StoredSubscription};

-- name: id_by_name$
SELECT id FROM subscriptions WHERE partner_id = :partner_id AND name = :name;

-- name: find
SELECT {StoredSubscription} FROM subscriptions WHERE id = :id AND partner_id = :partner_id;

-- name: page
SELECT {StoredSubscription}, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, octet_length(concat(events, url, header_names, email_to)) AS size
        FROM subscriptions
        WHERE partner_id = :partner_id AND (created_at, id) < (:before_at, :before_id)
          AND (:names::text[] IS NULL OR name = ANY(:names)) AND (:owners::text[] IS NULL OR owner = ANY(:owners))
        ORDER BY created_at DESC, id DESC
        LIMIT :limit
    ) AS page
    WINDOW listed AS (ORDER BY created_at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY created_at DESC, id DESC;

-- name: delete!
DELETE FROM subscriptions WHERE id = :id;

-- name: find_and_lock
SELECT {StoredSubscription} FROM subscriptions WHERE id = :id AND partner_id = :partner_id FOR UPDATE;

-- name: update!
-- Changing the destination, or enabling the subscription again, clears `failing_since`.
-- Applying the standing, which must follow, sets `next_claim_at` again.
UPDATE subscriptions
SET name = :name, owner = :owner, events = :events, job_id = :job_id, job = :job, schedule_id = :schedule_id,
    url = :url, format = :format, header_names = :header_names, credentials = :credentials,
    email_to = :email_to, listener = :listener, secret = :secret,
    version = version + (
        (name, owner, events, job_id, job, schedule_id, url, credentials, email_to, listener, secret, disabled_at IS NULL)
        IS DISTINCT FROM
        (:name, :owner, :events, :job_id, :job, :schedule_id, :url, :credentials, :email_to, :listener, :secret, :enabled)
    )::integer,
    disabled_at = CASE WHEN NOT :enabled THEN coalesce(disabled_at, now()) END,
    disabled_reason = CASE WHEN NOT :enabled THEN coalesce(disabled_reason, 'it was disabled through the API') END,
    next_claim_at = NULL,
    failing_since = CASE
        WHEN (url, email_to, listener) IS NOT DISTINCT FROM (:url, :email_to, :listener)
         AND (disabled_at IS NULL OR NOT :enabled)
        THEN failing_since
    END
WHERE id = :id;

-- name: set_secret
UPDATE subscriptions SET secret = :secret, version = version + 1 WHERE id = :id RETURNING {StoredSubscription};
