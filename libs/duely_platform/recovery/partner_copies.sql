-- name: keep_if_newer!
INSERT INTO partner_copies (id, version, content) VALUES (:id, :version, :content)
ON CONFLICT (id) DO UPDATE SET version = :version, content = :content WHERE partner_copies.version < :version;

-- name: page
SELECT {KeptCopy} FROM partner_copies WHERE id > :after ORDER BY id LIMIT :limit;
