-- name: extend_if_ours!
-- A row that is locked is being recorded or reaped, and waiting for it could deadlock.
UPDATE live_runs SET lease_until = now() + :lease::interval
WHERE id = ANY(ARRAY(
    SELECT held.id FROM unnest(:ids::uuid[], :lease_tokens::int[]) AS ours (id, lease_token), LATERAL (
        SELECT id FROM live_runs WHERE id = ours.id AND (lease_token = ours.lease_token AND lease_until IS NOT NULL) IS TRUE
        FOR UPDATE SKIP LOCKED
    ) AS held
));

-- name: lock_leased
-- The `IS TRUE` keeps Postgres on the primary key.
SELECT {_UnderLease} FROM statement_timestamp() AS now, live_runs
WHERE id = ANY(:ids::uuid[]) AND (lease_until IS NOT NULL) IS TRUE
ORDER BY id FOR UPDATE OF live_runs;

-- name: lock_expired
-- Not during a hold, as only the resume says whether more has been forgotten than this call's outcome.
SELECT {live_runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM live_runs WHERE lease_until < now() AND NOT EXISTS (SELECT FROM findings WHERE resumed_at IS NULL)
ORDER BY job_id LIMIT :limit FOR UPDATE SKIP LOCKED;
