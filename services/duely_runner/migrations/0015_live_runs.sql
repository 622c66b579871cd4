-- Runs that have not ended get a small table of their own. policy/run.py says what the columns mean.
DROP VIEW whole_history;
DROP FUNCTION matching_runs;
DROP INDEX runs_ready, runs_leased, runs_queued, runs_overlapping, runs_waking, runs_with_tries, runs_of_partner,
    runs_of_job, runs_of_schedule, runs_of_external_id, runs_of_batch, runs_in_trouble;

CREATE TABLE live_runs (LIKE runs INCLUDING DEFAULTS, PRIMARY KEY (id))
WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 20000);

-- A run is written here whole when it ends. Until then it has a *place*: a row with no state, that holds its id and
-- its cycle. So one index knows every run from intake to retention, and no repeat can slip between the two tables.
ALTER TABLE runs RENAME TO ended_runs;
ALTER INDEX runs_pkey RENAME TO ended_runs_pkey;
DO $$
DECLARE name text;
BEGIN
    FOR name IN SELECT attname FROM pg_attribute
        WHERE attrelid = 'ended_runs'::regclass AND attnum > 0 AND attnotnull AND attname <> 'id'
    LOOP
        EXECUTE format('ALTER TABLE ended_runs ALTER %1$I DROP NOT NULL, ALTER %1$I DROP DEFAULT', name);
    END LOOP;
END $$;

-- The other ids that a run's cycle has come under.
CREATE TABLE ignored_runs (id uuid PRIMARY KEY, run_id uuid NOT NULL);
CREATE INDEX ignored_runs_of_run ON ignored_runs (run_id);
INSERT INTO ignored_runs SELECT unnest(ignored_ids), run_id FROM cycles WHERE ignored_ids IS NOT NULL ON CONFLICT DO NOTHING;
DROP TABLE cycles;
