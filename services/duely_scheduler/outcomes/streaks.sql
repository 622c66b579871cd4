-- name: follow!
INSERT INTO outcomes (schedule_id, nominal_at) SELECT * FROM unnest(:ids::uuid[], :times::timestamptz[])
ON CONFLICT DO NOTHING;

-- name: forget!
DELETE FROM outcomes WHERE schedule_id = ANY(:ids::uuid[]);

-- name: pause
-- Also one that is paused until some time, which would otherwise go on by itself.
WITH stretches AS (
    SELECT DISTINCT ended.schedule_id, (
        SELECT coalesce(max(nominal_at), '-infinity') FROM outcomes
        WHERE schedule_id = ended.schedule_id AND nominal_at < ended.nominal_at
            AND state NOT IN ('failed', 'reversed', 'cancelled', 'skipped')
    ) AS since, (
        SELECT coalesce(min(nominal_at), 'infinity') FROM outcomes
        WHERE schedule_id = ended.schedule_id AND nominal_at > ended.nominal_at
            AND state NOT IN ('failed', 'reversed', 'cancelled', 'skipped')
    ) AS until
    FROM unnest(:ids::uuid[], :times::timestamptz[]) AS ended (schedule_id, nominal_at)
), longest AS (
    SELECT schedule_id, max(streak.cycles) AS cycles FROM stretches, LATERAL (
        SELECT count(*) AS cycles FROM outcomes
        WHERE schedule_id = stretches.schedule_id AND nominal_at > since AND nominal_at < until
            AND state IN ('failed', 'reversed')
    ) AS streak
    GROUP BY schedule_id
)
UPDATE schedules
SET state = 'paused', paused_until = NULL, wake_at = NULL, next_at = NULL, sequence = next_sequence(sequence),
    error = :prefix::text || CASE cycles
        WHEN 1 THEN 'a cycle failed or was reversed' ELSE cycles || ' cycles in a row failed or were reversed'
    END
FROM longest
WHERE id = schedule_id AND cycles >= pause_after_failures AND state <> 'done' AND error IS NULL
RETURNING {Subject}, clock_timestamp() AS now, error;

-- name: trim!
DELETE FROM outcomes USING (
    SELECT id, (
        SELECT nominal_at FROM outcomes WHERE schedule_id = id AND state = 'done'
        ORDER BY nominal_at DESC OFFSET :kept LIMIT 1
    ) AS until
    FROM unnest(:ids::uuid[]) AS id
) AS old
WHERE schedule_id = old.id AND nominal_at <= old.until;

-- name: remove_old$
-- Failures stay, however old, until a later success can no longer be reversed. Then all before that success goes.
WITH old AS (
    SELECT schedule_id, nominal_at, state FROM outcomes
    WHERE state IN ('done', 'cancelled', 'skipped') AND heard_at < :before ORDER BY heard_at LIMIT :limit
), locked AS (
    SELECT id FROM schedules WHERE id = ANY(ARRAY(SELECT schedule_id FROM old)) FOR NO KEY UPDATE SKIP LOCKED
), spans AS (
    SELECT schedule_id, '-infinity' AS since, max(nominal_at) AS until FROM old WHERE state = 'done' GROUP BY 1
    UNION ALL
    SELECT schedule_id, nominal_at, nominal_at FROM old WHERE state <> 'done'
), removed AS (
    DELETE FROM outcomes USING spans JOIN locked ON id = schedule_id
    WHERE outcomes.schedule_id = spans.schedule_id AND nominal_at BETWEEN since AND until
    RETURNING 1
)
SELECT count(*) FROM removed;
