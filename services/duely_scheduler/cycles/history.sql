-- name: record_runs
-- Returns those that it could not record, because their nominal time is taken.
WITH new AS (
    SELECT * FROM unnest(
        spread(:id::uuid[], :rows), spread(:nominal_at::timestamptz[], :rows), spread(:partner_id::uuid[], :rows),
        spread(:due_at::timestamptz[], :rows), spread(:origin::text[], :rows), spread(:cycle::text[], :rows)
    ) AS new (schedule_id, nominal_at, partner_id, due_at, origin, cycle)
), recorded AS (
    INSERT INTO occurrences (schedule_id, nominal_at, partner_id, due_at, origin, cycle) SELECT * FROM new
    ON CONFLICT DO NOTHING
    RETURNING schedule_id, nominal_at, cycle
)
SELECT {_Refused} FROM new EXCEPT SELECT {_Refused} FROM recorded;

-- name: is_same_order$
-- Format 1 recorded no names, and had no two cycles at one nominal time.
SELECT EXISTS (
    SELECT FROM occurrences
    WHERE schedule_id = :id AND nominal_at = :nominal_at
        AND (cycle IS NOT DISTINCT FROM :cycle OR (cycle IS NULL AND origin <> 'trigger' AND :cycle::text IS NOT NULL))
);

-- name: record_skips
-- Returns those that it could not record, because their nominal time is taken.
WITH new AS (
    SELECT * FROM unnest(
        :id::uuid[], :partner_id::uuid[], :cycle::text[], :due_at::timestamptz[], :nominal_at::timestamptz[],
        :reason::text[], :until::timestamptz[]
    ) AS new (schedule_id, partner_id, cycle, due_at, nominal_at, reason, until)
), recorded AS (
    INSERT INTO skips (schedule_id, partner_id, cycle, due_at, nominal_at, reason, until, missed_at)
    SELECT *, CASE reason WHEN 'missed' THEN now() END FROM new
    ON CONFLICT DO NOTHING
    RETURNING schedule_id, nominal_at, cycle
)
SELECT {_Refused} FROM new EXCEPT SELECT {_Refused} FROM recorded;

-- name: missed_lately$
SELECT count(*) FROM skips WHERE missed_at > now() - interval '1 hour';

-- name: ran_or_skipped_by_override
SELECT {Named} FROM occurrences WHERE schedule_id = :id AND nominal_at BETWEEN :since AND :until
UNION ALL
SELECT {Named} FROM skips WHERE schedule_id = :id AND nominal_at BETWEEN :since AND :until AND reason = 'override';

-- name: last_unnamed$
-- Format 1 recorded no names.
SELECT max(nominal_at) FROM (
    SELECT nominal_at, cycle FROM occurrences WHERE schedule_id = :id AND origin <> 'trigger'
    UNION ALL
    SELECT nominal_at, cycle FROM skips WHERE schedule_id = :id AND reason = 'override'
) AS history
WHERE cycle IS NULL AND nominal_at BETWEEN :since AND :until;

-- name: has$
SELECT EXISTS (SELECT FROM occurrences WHERE schedule_id = :id AND nominal_at = :nominal_at)
    OR EXISTS (SELECT FROM skips WHERE schedule_id = :id AND nominal_at = :nominal_at);

-- name: page
-- A single skip that was backfilled since shows as its run.
SELECT {Entry} FROM (
    (
        SELECT cycle, nominal_at, due_at, origin, NULL AS reason, NULL::timestamptz AS until, '' AS rank
        FROM occurrences
        WHERE schedule_id = :id AND partner_id = :partner_id
            AND nominal_at <= :before_at AND (nominal_at, '') < (:before_at, :before_rank::text)
        ORDER BY nominal_at DESC LIMIT :limit
    ) UNION ALL (
        SELECT cycle, nominal_at, due_at, NULL, reason, until, reason FROM skips
        WHERE schedule_id = :id AND partner_id = :partner_id AND (nominal_at, reason) < (:before_at, :before_rank)
            AND (until IS NOT NULL OR NOT EXISTS (
                SELECT FROM occurrences
                WHERE schedule_id = :id AND nominal_at = skips.nominal_at AND (cycle = skips.cycle) IS NOT false
            ))
            -- A date may have been backfilled at another time of day.
            AND (until IS NOT NULL OR (length(cycle) = 10) IS NOT true OR NOT EXISTS (
                SELECT FROM occurrences
                WHERE schedule_id = :id AND cycle = skips.cycle
                    AND nominal_at BETWEEN skips.nominal_at - interval '3 days' AND skips.nominal_at + interval '3 days'
            ))
        ORDER BY nominal_at DESC, reason DESC LIMIT :limit
    )
) AS history
ORDER BY nominal_at DESC, rank DESC
LIMIT :limit;
