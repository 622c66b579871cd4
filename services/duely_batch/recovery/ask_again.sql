-- name: any_unsettled$
SELECT EXISTS (SELECT FROM batches WHERE started AND pending + needs_review > 0);

-- name: unsettled$
SELECT ARRAY(SELECT id FROM batches WHERE started AND pending + needs_review > 0 AND created_at <= :until);

-- name: is_answered$
SELECT EXISTS (SELECT FROM answered_findings WHERE id = :id);

-- name: note_answered!
INSERT INTO answered_findings (id) VALUES (:id) ON CONFLICT DO NOTHING;
