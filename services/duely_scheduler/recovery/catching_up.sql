-- name: is_due_by$
SELECT (SELECT min(wake_at) FROM schedules) <= :until;

-- name: lock_failing
WITH locked AS (
    SELECT id FROM schedules WHERE id = ANY(ARRAY(
        SELECT DISTINCT schedule_id FROM outcomes
        WHERE state IN ('failed', 'reversed') AND schedule_id > :after AND heard_at >= :since
        ORDER BY schedule_id LIMIT :limit
    ))
    ORDER BY id FOR NO KEY UPDATE
)
SELECT {Outcome} FROM outcomes JOIN locked ON id = schedule_id
WHERE state IN ('failed', 'reversed') AND heard_at >= :since;

-- name: stopped
SELECT id, partner_id, external_id, count(*) OVER () AS total FROM schedules
WHERE state = 'paused' AND error = :error ORDER BY id LIMIT :most;

-- name: missed
SELECT id, partner_id, external_id, count(*) OVER () AS total FROM schedules
WHERE id IN (SELECT schedule_id FROM skips WHERE missed_at >= :since) ORDER BY id LIMIT :most;
