-- name: owed
SELECT id, (SELECT max(nominal_at) FROM occurrences WHERE schedule_id = id) AS last_nominal_at
FROM schedules WHERE announce_at <= now() ORDER BY announce_at LIMIT :limit;

-- name: ask_later!
-- Soon at first, and less often while a run is retried for hours.
UPDATE schedules SET announce_at = now() + least(greatest((now() - last_at) / 10, '0.5 s'), '1 min')
WHERE id = ANY(ARRAY(
    SELECT id FROM schedules WHERE id = ANY(:ids::uuid[]) AND announce_at IS NOT NULL FOR UPDATE SKIP LOCKED
));

-- name: take
-- Not one that an edit has brought back, or that has fired again, since the runner was asked.
UPDATE schedules SET announce_at = NULL, sequence = next_sequence(sequence)
WHERE id = ANY(ARRAY(
    SELECT id FROM schedules JOIN unnest(:ids::uuid[], :lasts::timestamptz[]) AS asked (id, last_nominal_at) USING (id)
    WHERE announce_at IS NOT NULL
        AND last_nominal_at IS NOT DISTINCT FROM (SELECT max(nominal_at) FROM occurrences WHERE schedule_id = id)
    FOR UPDATE OF schedules SKIP LOCKED
))
RETURNING {Subject}, now() AS now;
