-- name: all_partners
SELECT {StoredPartner} FROM partners;

-- name: live_keys_among$
SELECT ARRAY(SELECT id FROM api_keys WHERE id = ANY(:ids::uuid[]) AND revoked_at IS NULL);

-- name: make_again!
INSERT INTO partners (id, name, handlers, suspended, email_recipients, version, created_at)
VALUES (:id, '', '{}', false, '{}', 0, :created_at)
ON CONFLICT (id) DO NOTHING;

-- name: revoke_again!
UPDATE api_keys SET revoked_at = now()
WHERE partner_id = :partner_id AND (:all::boolean OR id = ANY(:ids::uuid[])) AND revoked_at IS NULL;

-- name: has_untold_change$
SELECT EXISTS (SELECT FROM untold WHERE partner_id = :id AND service = :service);

-- name: tell_again!
INSERT INTO untold (service, partner_id, version) SELECT :service, id, version FROM partners WHERE id = ANY(:ids::uuid[])
ON CONFLICT (service, partner_id) DO NOTHING;

-- name: untold_services$
SELECT ARRAY(SELECT DISTINCT service FROM untold ORDER BY 1);

-- name: without_keys$
SELECT ARRAY(
    SELECT id || ' ' || name FROM partners
    WHERE closed_at IS NULL AND NOT EXISTS (SELECT FROM api_keys WHERE partner_id = partners.id)
    ORDER BY created_at
);
