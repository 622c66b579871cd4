-- name: existing$
SELECT ARRAY(SELECT id FROM schedules WHERE id = ANY(:ids::uuid[]));
