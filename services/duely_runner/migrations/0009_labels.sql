ALTER TABLE runs ADD labels text;  -- JSON, or null if it has none
ALTER TABLE history ADD key_name text;
ALTER TABLE partners ADD closed_at timestamptz;

-- What `q` and `label` find a run by, as queue/terms.py spells it. An index on `runs` would gain entries with every
-- move. These are written once, and a run with no labels and no external_id has none.
CREATE TABLE run_terms (
    partner_id uuid NOT NULL,
    run_id     uuid NOT NULL,
    due_at     timestamptz NOT NULL,
    day        date NOT NULL GENERATED ALWAYS AS ((due_at AT TIME ZONE 'UTC')::date) STORED,
    term       bytea NOT NULL,
    PRIMARY KEY (partner_id, due_at, run_id, term)
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_insert_scale_factor = 0.02);
-- By day first, so that the latest matches of a prefix are found without reading the earlier ones.
CREATE INDEX run_terms_of_day ON run_terms (partner_id, day, term, due_at, run_id);

-- The days on which a partner has terms, the latest first. It reads one entry for each, and only as far as it is asked.
CREATE FUNCTION days_with_terms(partner uuid, since timestamptz, until timestamptz)
RETURNS TABLE (day date) LANGUAGE sql STABLE AS $$
    WITH RECURSIVE days (day) AS (
        SELECT coalesce((until AT TIME ZONE 'UTC')::date + 1, 'infinity')
        UNION ALL
        SELECT earlier.day FROM days, LATERAL (
            SELECT day FROM run_terms
            WHERE partner_id = partner AND day < days.day
                AND day >= coalesce((since AT TIME ZONE 'UTC')::date, '-infinity')
            ORDER BY day DESC LIMIT 1
        ) AS earlier
    )
    SELECT day FROM days OFFSET 1
$$;

-- The API's filter but for `q`, in which null matches all. Postgres inlines it and settles each CASE as it plans, so
-- each caller gets the index that suits it. `= ANY` would lose that index's order, even with one value.
DROP FUNCTION matching_runs;
CREATE FUNCTION matching_runs(
    partner uuid, jobs uuid[], schedules uuid[], externals text[], batches uuid[], states text[], pairs jsonb[],
    since timestamptz, until timestamptz, finished_from timestamptz, finished_until timestamptz
) RETURNS SETOF runs LANGUAGE sql STABLE AS $$
    SELECT * FROM runs
    WHERE partner_id = partner
        AND (jobs IS NULL OR CASE cardinality(jobs) WHEN 1 THEN job_id = jobs[1] ELSE job_id = ANY(jobs) END)
        AND (schedules IS NULL
            OR CASE cardinality(schedules) WHEN 1 THEN schedule_id = schedules[1] ELSE schedule_id = ANY(schedules) END)
        AND (externals IS NULL OR external_id = ANY(externals))
        AND (batches IS NULL OR batch_id = ANY(batches))
        AND (states IS NULL OR CASE cardinality(states) WHEN 1 THEN state = states[1] ELSE state = ANY(states) END)
        AND (pairs IS NULL OR labels::jsonb @> ALL(pairs))
        AND (since IS NULL OR due_at >= since)
        AND (until IS NULL OR due_at <= until)
        AND (finished_from IS NULL OR finished_at >= finished_from)
        AND (finished_until IS NULL OR finished_at <= finished_until)
$$;
