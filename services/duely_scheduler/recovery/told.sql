-- name: note!
INSERT INTO told_findings SELECT id FROM findings WHERE id = ANY(:ids::uuid[]) ON CONFLICT DO NOTHING;

-- name: is_told$
SELECT EXISTS (SELECT FROM told_findings WHERE id = :id);
