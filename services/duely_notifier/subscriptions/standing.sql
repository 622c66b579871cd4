-- name: lock!
-- Not a row's lock, since the partner may have no row yet.
SELECT pg_advisory_xact_lock(hashtextextended('notifier.standing ' || :partner_id::uuid, 0));

-- name: is_closed$
SELECT closed_at IS NOT NULL FROM partners WHERE id = :partner_id;

-- name: store_if_newer$
INSERT INTO partners (id, version, suspended, handlers, email_recipients, closed_at)
VALUES (:partner_id, :version, :suspended, :handlers, :email_recipients, :closed_at)
ON CONFLICT (id) DO UPDATE
SET version = :version, suspended = :suspended, handlers = :handlers, email_recipients = :email_recipients,
    closed_at = :closed_at
WHERE partners.version < :version
RETURNING true;

-- name: lock_subscriptions$
-- In the order in which the inbox locks them. It waits for the claims that are under way.
SELECT ARRAY(SELECT id FROM subscriptions WHERE partner_id = :partner_id ORDER BY id FOR UPDATE);

-- name: delete_subscriptions!
DELETE FROM subscriptions WHERE id = ANY(:ids::uuid[]);

-- name: copy_to_subscriptions!
-- Grants match as in Identity.may_use and Identity.may_email.
WITH granted AS MATERIALIZED (
    SELECT lower(entry COLLATE "C") AS entry FROM partners, unnest(email_recipients) AS entry WHERE id = :partner_id
)
UPDATE subscriptions AS s
SET suspended = p.suspended, withheld = ARRAY(
    SELECT s.listener WHERE s.listener IS NOT NULL AND NOT p.handlers && ARRAY['*', s.listener]
    UNION ALL
    SELECT address FROM unnest(s.email_to) AS address
    WHERE lower(address COLLATE "C") NOT IN (SELECT entry FROM granted)
      AND lower('@' || split_part(address, '@', 2) COLLATE "C") NOT IN (SELECT entry FROM granted)
)
FROM partners AS p
WHERE p.id = :partner_id AND s.id = ANY(:ids::uuid[]);

-- name: reset_next_claims!
UPDATE subscriptions AS s
SET next_claim_at = CASE
    WHEN NOT is_held AND EXISTS (SELECT FROM deliveries WHERE subscription_id = s.id AND next_attempt_at IS NOT NULL)
    THEN now()
END
WHERE id = ANY(:ids::uuid[]);
