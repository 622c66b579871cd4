-- The cycle is first, so that a burst writes to a few pages, however much history there is.
CREATE UNIQUE INDEX ended_cycles ON ended_runs (cycle COLLATE "C", schedule_id) WHERE cycle IS NOT NULL;

CREATE INDEX jobs_of_partner ON jobs (partner_id);

-- For the workers.
CREATE INDEX live_ready ON live_runs (job_id, priority, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX live_leased ON live_runs (job_id, claimed_at) WHERE lease_until IS NOT NULL;
CREATE INDEX live_queued ON live_runs (schedule_id, due_at, nominal_at) WHERE state = 'scheduled' AND ready_at IS NULL;
-- Apart from live_ready, so that no claim reads what waits for days. The scheduler has a say in the second kind.
CREATE INDEX live_waking ON live_runs (wake_at) WHERE wake_at IS NOT NULL AND (state = 'waiting' OR schedule_id IS NULL);
CREATE INDEX live_with_tries ON live_runs (wake_at)
    WHERE wake_at IS NOT NULL AND state = 'retrying' AND schedule_id IS NOT NULL;

-- For lists and counts, alike in both tables. A partner's runs are those of its jobs.
-- Started runs are few, and live_leased has them. Leaving them out here makes each claim cheaper.
CREATE INDEX live_of_job ON live_runs (job_id, state, due_at, id) INCLUDE (finished_at, started_at, priority)
    WHERE state <> 'started';
CREATE INDEX live_of_batch ON live_runs (batch_id, state, due_at, id) WHERE batch_id IS NOT NULL AND state <> 'started';
CREATE INDEX live_of_external_id ON live_runs
    (external_id, partner_id, state, due_at, id) INCLUDE (job_id, schedule_id, batch_id)
    WHERE external_id IS NOT NULL AND state <> 'started';
-- This one has them, for `overlap` and for a schedule's deletion.
CREATE INDEX live_of_schedule ON live_runs (schedule_id, state, due_at, id) INCLUDE (job_id)
    WHERE schedule_id IS NOT NULL;

CREATE INDEX ended_of_job ON ended_runs (job_id, state, due_at, id) INCLUDE (finished_at, started_at, priority)
    WHERE state IS NOT NULL;
CREATE INDEX ended_of_schedule ON ended_runs (schedule_id, state, due_at, id) INCLUDE (job_id)
    WHERE schedule_id IS NOT NULL AND state IS NOT NULL;
CREATE INDEX ended_of_batch ON ended_runs (batch_id, state, due_at, id) WHERE batch_id IS NOT NULL AND state IS NOT NULL;
CREATE INDEX ended_of_external_id ON ended_runs
    (external_id, partner_id, state, due_at, id) INCLUDE (job_id, schedule_id, batch_id)
    WHERE external_id IS NOT NULL AND state IS NOT NULL;

-- Release 0.1.0 did not note how far its retention had reached. It was no further than the oldest run that is left.
-- The hour's margin is for an upgrade in the middle of a burst, whose unread messages may be older than that run.
UPDATE retention_mark
SET removed_before = (SELECT least(min(finished_at), max(finished_at) - interval '1 hour') FROM ended_runs)
WHERE removed_before IS NULL;

-- A count reads an index alone only where vacuum has been.
ALTER TABLE ended_runs SET (autovacuum_vacuum_insert_scale_factor = 0.02);
ANALYZE live_runs, ended_runs;

-- For reading. With the condition inside, Postgres could not merge the two tables' indexes in order.
CREATE VIEW runs AS
SELECT * FROM (SELECT * FROM live_runs UNION ALL SELECT * FROM ended_runs) AS either WHERE state IS NOT NULL;

CREATE VIEW whole_history AS
SELECT run_id, position, kind, attempt, started_at, finished_at, outcome, status, error, job_version, key_id, key_name,
    decided_by, note, try_number, step, final, result
FROM history
UNION ALL
SELECT id, 0, 'attempt', 1, started_at, first_ended_at, 'success', first_status, NULL, first_version, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL
FROM runs WHERE first_ended_at IS NOT NULL;

-- The run of this id, if it passes the API's filter but for `q`. Null matches all. Postgres inlines it.
CREATE FUNCTION matching_run(
    wanted uuid, partner uuid, jobs uuid[], schedules uuid[], externals text[], batches uuid[], states text[],
    pairs jsonb[], since timestamptz, until timestamptz, finished_from timestamptz, finished_until timestamptz,
    causes text[]
) RETURNS TABLE (due_at timestamptz, state text) LANGUAGE sql STABLE AS $$
    SELECT due_at, state FROM (SELECT * FROM runs WHERE id = wanted LIMIT 1) AS run
    WHERE partner_id = partner
        AND (jobs IS NULL OR job_id = ANY(jobs))
        AND (schedules IS NULL OR schedule_id = ANY(schedules))
        AND (externals IS NULL OR external_id = ANY(externals))
        AND (batches IS NULL OR batch_id = ANY(batches))
        AND state = ANY(states)
        AND (pairs IS NULL OR labels::jsonb @> ALL(pairs))
        AND (since IS NULL OR due_at >= since)
        AND (until IS NULL OR due_at <= until)
        AND (finished_from IS NULL OR finished_at >= finished_from)
        AND (finished_until IS NULL OR finished_at <= finished_until)
        -- As `cause_of` in runs/totals.py.
        AND (causes IS NULL OR split_part(split_part(error, ': ', 1), '; ', 1) = ANY(causes))
$$;
