-- name: tally
-- A row for each period that has runs, and one with a null period for them all.
WITH due AS (
    SELECT floor(extract(epoch FROM due_at - :since::timestamptz) / extract(epoch FROM :step::interval))::int AS period, state,
        CASE WHEN priority = 0
            THEN date_part('epoch', coalesce(started_at, CASE WHEN state = 'scheduled' THEN now() END) - due_at)
        END AS late
    FROM jobs, LATERAL (
        SELECT state, due_at, started_at, priority FROM runs
        WHERE job_id = jobs.id AND state = ANY(:states::text[]) AND state <> 'started' AND due_at >= :since AND due_at < :until
        UNION ALL
        SELECT state, due_at, started_at, priority FROM live_runs
        WHERE job_id = jobs.id AND lease_until IS NOT NULL AND state = 'started' AND due_at >= :since AND due_at < :until
        OFFSET 0
    ) AS run
    WHERE jobs.partner_id = :partner_id AND (jobs.id = ANY(:job_ids::uuid[])) IS NOT false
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
