-- name: remove_ended_runs$
-- A run that waits or needs review goes only with its closed partner.
WITH old AS (
    SELECT run.id FROM jobs, unnest(ARRAY['done', 'failed', 'cancelled', 'skipped', 'reversed']) AS ended, LATERAL (
        SELECT id FROM ended_runs
        WHERE job_id = jobs.id AND state = ended AND due_at < :before AND finished_at < :before
        ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED
    ) AS run
    LIMIT :limit
), closed_jobs AS (
    SELECT id FROM jobs WHERE partner_id IN (SELECT id FROM partners WHERE closed_at < :before)
), ended_of_closed AS (
    SELECT run.id FROM closed_jobs, LATERAL (
        SELECT id FROM ended_runs WHERE job_id = closed_jobs.id AND state IS NOT NULL
        ORDER BY state LIMIT :limit FOR UPDATE SKIP LOCKED
    ) AS run
    LIMIT :limit
), live_of_closed AS (
    DELETE FROM live_runs WHERE id = ANY(ARRAY(
        SELECT run.id FROM closed_jobs, LATERAL (
            SELECT id FROM live_runs WHERE job_id = closed_jobs.id AND state <> 'started' AND lease_until IS NULL
            ORDER BY state LIMIT :limit FOR UPDATE SKIP LOCKED
        ) AS run
        LIMIT :limit
    ))
    RETURNING id, partner_id, due_at, external_id, labels
), places AS (
    DELETE FROM ended_runs
    WHERE id = ANY(ARRAY(SELECT id FROM old UNION ALL SELECT id FROM ended_of_closed UNION ALL SELECT id FROM live_of_closed))
    RETURNING id, partner_id, due_at, external_id, labels, state
), removed AS (
    SELECT id, partner_id, due_at, coalesce(external_id, labels) IS NOT NULL AS has_terms
    FROM (SELECT id, partner_id, due_at, external_id, labels FROM places WHERE state IS NOT NULL UNION ALL TABLE live_of_closed) AS run
), their_terms AS (
    DELETE FROM run_terms USING removed
    WHERE has_terms AND (run_terms.partner_id, run_terms.due_at, run_id) = (removed.partner_id, removed.due_at, id)
), their_repeats AS (
    DELETE FROM ignored_runs WHERE run_id = ANY(ARRAY(SELECT id FROM removed))
), their_history AS (
    DELETE FROM history WHERE run_id = ANY(ARRAY(SELECT id FROM removed))
), their_steps AS (
    DELETE FROM steps WHERE run_id = ANY(ARRAY(SELECT id FROM removed))
), mark AS (
    UPDATE retention_mark SET removed_before = greatest(removed_before, :before) WHERE EXISTS (SELECT FROM removed)
)
SELECT count(*) FROM removed;

-- name: remove_jobs_of_closed$
WITH removed AS (
    DELETE FROM jobs WHERE id = ANY(ARRAY(
        SELECT id FROM jobs
        WHERE partner_id IN (SELECT id FROM partners WHERE closed_at < :before)
            AND (SELECT true FROM runs WHERE job_id = jobs.id AND state <> 'started' ORDER BY state LIMIT 1) IS NULL
            AND (SELECT true FROM live_runs WHERE job_id = jobs.id AND lease_until IS NOT NULL LIMIT 1) IS NULL
        LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
), their_targets AS (
    DELETE FROM targets WHERE job_id = ANY(ARRAY(SELECT id FROM removed))
)
SELECT count(*) FROM removed;

-- name: removed_before$
SELECT removed_before FROM retention_mark;
