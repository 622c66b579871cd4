-- name: resolved
SELECT run_id, max(attempt) AS attempt FROM history WHERE run_id = ANY(:ids::uuid[]) AND kind = 'resolve' GROUP BY run_id;

-- name: lock
SELECT {runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM runs WHERE id = ANY(:ids::uuid[]) AND partner_id = :partner_id
ORDER BY id FOR UPDATE;

-- name: read
SELECT {runs.StoredRun}, '' AS job, statement_timestamp() AS now FROM runs WHERE id = ANY(:ids::uuid[]);
