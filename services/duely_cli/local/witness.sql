-- name: remembered_until$
SELECT counted_at FROM progress;

-- name: remember_until!
UPDATE progress SET counted_at = :at;
