-- The API's filter but for `q`, in which null matches all. Postgres inlines it and settles each CASE as it plans, so
-- each caller gets the index that suits it. `= ANY` would lose that index's order, even with one value.
DROP FUNCTION matching_runs;
CREATE FUNCTION matching_runs(
    partner uuid, jobs uuid[], schedules uuid[], externals text[], batches uuid[], states text[], pairs jsonb[],
    since timestamptz, until timestamptz, finished_from timestamptz, finished_until timestamptz,
    causes text[] DEFAULT NULL
) RETURNS SETOF runs LANGUAGE sql STABLE AS $$
    SELECT * FROM runs
    WHERE partner_id = partner
        AND (jobs IS NULL OR CASE cardinality(jobs) WHEN 1 THEN job_id = jobs[1] ELSE job_id = ANY(jobs) END)
        AND (schedules IS NULL
            OR CASE cardinality(schedules) WHEN 1 THEN schedule_id = schedules[1] ELSE schedule_id = ANY(schedules) END)
        AND (externals IS NULL OR external_id = ANY(externals))
        AND (batches IS NULL OR batch_id = ANY(batches))
        AND (states IS NULL OR CASE cardinality(states) WHEN 1 THEN state = states[1] ELSE state = ANY(states) END)
        -- True of every run that is not done. No index has the states `scheduled` and `started`, and this lets
        -- Postgres find such runs by the workers' indexes instead of reading all that have ended.
        AND (states IS NULL OR 'done' = ANY(states) OR NOT states && '{scheduled,started}'
            OR ready_at IS NOT NULL OR lease_until IS NOT NULL OR (state = 'scheduled' AND ready_at IS NULL)
            OR state NOT IN ('scheduled', 'started', 'done'))
        AND (pairs IS NULL OR labels::jsonb @> ALL(pairs))
        AND (since IS NULL OR due_at >= since)
        AND (until IS NULL OR due_at <= until)
        AND (finished_from IS NULL OR finished_at >= finished_from)
        AND (finished_until IS NULL OR finished_at <= finished_until)
        -- As `cause_of` in runs/totals.py.
        AND (causes IS NULL OR split_part(split_part(error, ': ', 1), '; ', 1) = ANY(causes))
$$;
