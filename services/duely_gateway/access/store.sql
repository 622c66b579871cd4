-- name: create_partner
INSERT INTO partners (name, handlers, suspended, email_recipients, requests_per_second, suspensions)
VALUES (:name, :handlers, :suspended, :email_recipients, :requests_per_second, :suspensions)
RETURNING {StoredPartner};

-- name: create_first_partner
INSERT INTO partners (name, handlers, suspended, email_recipients, made_by_up)
SELECT 'first-partner', ARRAY['*'], false, ARRAY[]::text[], true WHERE NOT EXISTS (SELECT FROM partners)
RETURNING {StoredPartner};

-- name: find_first_partner
SELECT {StoredPartner} FROM partners WHERE made_by_up ORDER BY created_at LIMIT 1;

-- name: find_partner
SELECT {StoredPartner} FROM partners WHERE id = :id;

-- name: page_partners
SELECT {StoredPartner} FROM partners
WHERE (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: lock_partner
-- It gives racing edits their versions in the order in which they commit, and lets revocations see each other.
SELECT {StoredPartner} FROM partners WHERE id = :id FOR NO KEY UPDATE;

-- name: now$
SELECT clock_timestamp();

-- name: save_partner!
UPDATE partners
SET name = :name, handlers = :handlers, suspended = :suspended, email_recipients = :email_recipients,
    requests_per_second = :requests_per_second, suspensions = :suspensions, closed_at = :closed_at, version = :version
WHERE id = :id;

-- name: mark_untold!
INSERT INTO untold (service, partner_id, version) SELECT unnest(:services::text[]), :id, :version
ON CONFLICT (service, partner_id) DO UPDATE SET version = :version;

-- name: untold_partners
SELECT {partners.StoredPartner}, service
FROM unnest(:services::text[]) AS service, LATERAL (
    SELECT partner_id FROM untold WHERE untold.service = service.service LIMIT :limit
) AS some_untold
JOIN partners ON partners.id = partner_id;

-- name: mark_told!
DELETE FROM untold WHERE service = :service AND partner_id = :id AND version <= :version;

-- name: remove_closed$
WITH old AS (
    SELECT id FROM partners WHERE closed_at < :before AND NOT EXISTS (SELECT FROM untold WHERE partner_id = partners.id)
    LIMIT :limit FOR UPDATE SKIP LOCKED
), their_keys AS (
    DELETE FROM api_keys WHERE partner_id IN (SELECT id FROM old)
), their_buckets AS (
    DELETE FROM request_buckets WHERE partner_id IN (SELECT id FROM old)
), removed AS (
    DELETE FROM partners WHERE id IN (SELECT id FROM old) RETURNING 1
)
SELECT count(*) FROM removed;

-- name: add_key
INSERT INTO api_keys (partner_id, digest, name, last_four, role, expires_at)
VALUES (:partner_id, :digest, :name, :last_four, :role, :expires_at)
RETURNING {StoredKey};

-- name: authenticate
-- Takes a token from the partner's bucket, whose size is one second's worth. A refused request takes no token.
WITH caller AS (
    SELECT {partners.StoredPartner}, api_keys.id AS key_id, api_keys.name AS key_name, role,
        expires_at AS key_expires_at, coalesce(expires_at <= clock_timestamp(), false) AS has_expired
    FROM api_keys JOIN partners ON partners.id = api_keys.partner_id
    WHERE digest = :digest AND revoked_at IS NULL
), taken AS (
    INSERT INTO request_buckets AS bucket (partner_id, rate, tokens, counted_at)
    SELECT id, requests_per_second, requests_per_second - 1, clock_timestamp()
    FROM caller WHERE requests_per_second IS NOT NULL AND NOT has_expired
    ON CONFLICT (partner_id) DO UPDATE
    SET tokens = tokens_at(bucket, excluded.rate, excluded.counted_at) - 1,
        rate = excluded.rate,
        counted_at = excluded.counted_at
    WHERE tokens_at(bucket, excluded.rate, excluded.counted_at) >= 1
    RETURNING 1
)
SELECT {StoredPartner}, key_id, key_name, role, key_expires_at, has_expired,
    requests_per_second IS NULL OR EXISTS (SELECT FROM taken) AS within_rate
FROM caller;

-- name: page_keys
SELECT {StoredKey} FROM api_keys
WHERE partner_id = :partner_id AND (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: find_key
SELECT {StoredKey} FROM api_keys WHERE id = :id AND partner_id = :partner_id;

-- name: count_live_keys$
SELECT count(*) FROM api_keys
WHERE partner_id = :partner_id AND revoked_at IS NULL AND coalesce(expires_at, 'infinity') > now();

-- name: is_last_admin_key$
-- Another that expires sooner would only put the lock-out off.
SELECT role = 'admin' AND coalesce(expires_at, 'infinity') > now() AND NOT EXISTS (
    SELECT FROM api_keys
    WHERE partner_id = key.partner_id AND id <> key.id AND role = 'admin' AND revoked_at IS NULL
        AND coalesce(expires_at, 'infinity') >= coalesce(key.expires_at, 'infinity')
)
FROM api_keys AS key WHERE id = :id;

-- name: latest_revoked$
SELECT ARRAY(
    SELECT id FROM api_keys WHERE partner_id = :partner_id AND revoked_at IS NOT NULL ORDER BY revoked_at DESC LIMIT :limit
);

-- name: revoke_keys!
UPDATE api_keys SET revoked_at = now()
WHERE partner_id = :partner_id AND (:id::uuid IS NULL OR id = :id) AND revoked_at IS NULL;
