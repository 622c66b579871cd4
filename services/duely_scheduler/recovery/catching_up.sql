-- name: is_due_by$
SELECT (SELECT min(wake_at) FROM schedules) <= :until;

-- name: stopped
SELECT id, partner_id, external_id, count(*) OVER () AS total FROM schedules
WHERE state = 'paused' AND starts_with(error, :error) ORDER BY id LIMIT :most;

-- name: missed
SELECT id, partner_id, external_id, count(*) OVER () AS total FROM schedules
WHERE id IN (SELECT schedule_id FROM skips WHERE missed_at >= :since) ORDER BY id LIMIT :most;

-- name: due
SELECT id, partner_id, external_id, count(*) OVER () AS total FROM schedules
WHERE wake_at <= :until ORDER BY id LIMIT :most;
