-- name: jobs
SELECT {JobSettings}, statement_timestamp() AS now, EXISTS (SELECT FROM findings WHERE resumed_at IS NULL) AS in_recovery
FROM jobs WHERE id = ANY(:ids::uuid[]);

-- name: next_of_batches
-- By the workers' indexes, which hold only unfinished runs. The `IS TRUE` keeps Postgres off a batch's ended ones.
SELECT {run.StoredRun}, '' AS job
FROM unnest(:ids::uuid[], :job_ids::uuid[]) AS batch (id, job_id), LATERAL (
    SELECT * FROM live_runs
    WHERE job_id = batch.job_id AND priority = 1 AND ready_at IS NOT NULL AND (batch_id = batch.id) IS TRUE
        AND NOT EXISTS (
            SELECT FROM live_runs WHERE job_id = batch.job_id AND lease_until IS NOT NULL AND (batch_id = batch.id) IS TRUE
        )
    ORDER BY ready_at LIMIT 1
) AS run;
