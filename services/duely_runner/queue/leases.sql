-- name: extend_if_ours!
-- A row that is locked is being recorded or reaped, and waiting for it could deadlock.
UPDATE runs SET lease_until = now() + :lease::interval
WHERE id = ANY(ARRAY(
    SELECT runs.id FROM runs
    JOIN unnest(:ids::uuid[], :lease_tokens::int[]) AS ours (id, lease_token) USING (id, lease_token)
    WHERE lease_until IS NOT NULL FOR UPDATE OF runs SKIP LOCKED
));

-- name: lock_if_ours
-- The attempt guard: the same lease token, and not reaped.
SELECT {_UnderLease}
FROM statement_timestamp() AS now, runs JOIN unnest(:ids::uuid[], :lease_tokens::int[]) AS ours (id, lease_token) USING (id, lease_token)
WHERE lease_until IS NOT NULL
ORDER BY id FOR UPDATE OF runs;

-- name: lock_expired
-- Not during a hold, as only the resume says whether more has been forgotten than this call's outcome.
SELECT {runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM runs WHERE lease_until < now() AND NOT EXISTS (SELECT FROM findings WHERE resumed_at IS NULL)
ORDER BY job_id LIMIT :limit FOR UPDATE SKIP LOCKED;
