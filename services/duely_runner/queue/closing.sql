-- name: closed_with_runs$
SELECT ARRAY(
    SELECT id FROM partners
    WHERE closed_at IS NOT NULL AND (SELECT true FROM runs WHERE partner_id = partners.id ORDER BY due_at LIMIT 1)
);

-- name: lock_live
-- By the indexes that hold no run that is done. The `IS TRUE` keeps Postgres off the partner's whole history.
SELECT {runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM runs
WHERE id = ANY(ARRAY(
        SELECT run.id FROM jobs, LATERAL (
            SELECT id FROM runs WHERE job_id = jobs.id AND ready_at IS NOT NULL ORDER BY priority, ready_at LIMIT :limit
        ) AS run
        WHERE jobs.partner_id = :partner_id
        UNION ALL (
            SELECT id FROM runs WHERE partner_id = :partner_id AND state IN ('waiting', 'retrying')
            ORDER BY state, due_at LIMIT :limit
        ) UNION ALL (
            SELECT id FROM runs WHERE state = 'scheduled' AND ready_at IS NULL AND (partner_id = :partner_id) IS TRUE
            ORDER BY schedule_id LIMIT :limit
        )
        LIMIT :limit
    ))
    AND (state IN ('scheduled', 'retrying', 'waiting', 'reconciling') AND lease_until IS NULL) IS TRUE
FOR UPDATE SKIP LOCKED;
