-- name: tally
-- A row for each period that has runs, and one with a null period for them all.
WITH due AS (
    SELECT floor(extract(epoch FROM due_at - :since::timestamptz) / extract(epoch FROM :step::interval))::int AS period, state,
        CASE WHEN batch_id IS NULL
            THEN date_part('epoch', coalesce(started_at, CASE WHEN state = 'scheduled' THEN now() END) - due_at)
        END AS late
    FROM matching_runs(:partner_id, :job_ids, NULL, NULL, NULL, NULL, NULL, :since, NULL, NULL, NULL)
    WHERE due_at < :until
), counted AS (
    SELECT period, array_agg(state) AS states, array_agg(count) AS counts
    FROM (SELECT period, state, count(*) FROM due GROUP BY state, ROLLUP (period)) AS by_state
    GROUP BY period
), timed AS (
    SELECT period, percentile_disc(ARRAY[0.5, 0.99]) WITHIN GROUP (ORDER BY late) AS lateness
    FROM due GROUP BY ROLLUP (period)
)
SELECT counted.period, states, counts, lateness
FROM counted JOIN timed ON timed.period IS NOT DISTINCT FROM counted.period;
