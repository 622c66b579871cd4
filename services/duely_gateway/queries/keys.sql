-- name: add^
INSERT INTO api_keys (partner_id, digest, name, last_four)
SELECT id, :digest, :name, :last_four FROM partners WHERE id = :partner_id
RETURNING *;

-- name: holder^
SELECT partners.*, api_keys.id AS key_id
FROM api_keys JOIN partners ON partners.id = api_keys.partner_id
WHERE digest = :digest AND revoked_at IS NULL;

-- name: page
SELECT * FROM api_keys
WHERE partner_id = :partner_id AND (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC
LIMIT :limit;

-- name: revoke^
UPDATE api_keys SET revoked_at = coalesce(revoked_at, now())
WHERE id = :id AND partner_id = :partner_id
RETURNING id;
