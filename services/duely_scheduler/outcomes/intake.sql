-- name: lock_schedules$
-- The runs of one schedule are on many partitions. Without its lock, two replicas could each see half of a streak.
SELECT count(*) FROM (
    SELECT FROM schedules WHERE id = ANY(ARRAY(
        SELECT schedule_id
        FROM unnest(
            spread(:ids::uuid[], :rows), spread(:times::timestamptz[], :rows), spread(:sequences::int[], :rows)
        ) AS heard (schedule_id, nominal_at, sequence)
        JOIN outcomes USING (schedule_id, nominal_at)
        WHERE outcomes.sequence < heard.sequence
    ))
    ORDER BY id FOR NO KEY UPDATE
) AS locked;

-- name: record
UPDATE outcomes SET state = latest.state, sequence = latest.sequence, heard_at = now()
FROM (
    SELECT DISTINCT ON (schedule_id, nominal_at) *
    FROM unnest(
        spread(:ids::uuid[], :rows), spread(:times::timestamptz[], :rows), spread(:sequences::int[], :rows),
        spread(:states::text[], :rows)
    )
        AS heard (schedule_id, nominal_at, sequence, state)
    ORDER BY schedule_id, nominal_at, sequence DESC
) AS latest
WHERE (outcomes.schedule_id, outcomes.nominal_at) = (latest.schedule_id, latest.nominal_at)
    AND outcomes.sequence < latest.sequence
RETURNING {outcomes.Outcome};
