-- name: closed_with_runs$
SELECT ARRAY(
    SELECT DISTINCT partner_id FROM jobs
    WHERE partner_id IN (SELECT id FROM partners WHERE closed_at IS NOT NULL)
        AND (SELECT true FROM live_runs WHERE job_id = jobs.id AND state <> 'started' ORDER BY state LIMIT 1)
);

-- name: lock_live
SELECT {run.StoredRun}, jobs.name AS job, statement_timestamp() AS now
FROM jobs, unnest(ARRAY['scheduled', 'retrying', 'waiting', 'reconciling']) AS wanted, LATERAL (
    SELECT * FROM live_runs WHERE job_id = jobs.id AND state = wanted AND state <> 'started' AND lease_until IS NULL
    ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED
) AS run
WHERE jobs.partner_id = :partner_id
LIMIT :limit;
