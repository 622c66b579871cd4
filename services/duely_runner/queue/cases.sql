-- name: resolved
SELECT run_id, max(attempt) AS attempt FROM history WHERE run_id = ANY(:ids::uuid[]) AND kind = 'resolve' GROUP BY run_id;

-- name: read
SELECT {runs.StoredRun}, '' AS job, statement_timestamp() AS now FROM runs WHERE id = ANY(:ids::uuid[]);
