-- name: remove_ended_runs$
-- Only a run that has ended has a finished_at, so one that waits or needs review goes only with its closed partner.
WITH ended AS (
    SELECT run.id FROM jobs, LATERAL (
        SELECT id FROM runs WHERE job_id = jobs.id AND due_at < :before AND finished_at < :before
        ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED
    ) AS run
    LIMIT :limit
), of_closed AS (
    SELECT run.id FROM partners, LATERAL (
        SELECT id FROM runs WHERE partner_id = partners.id AND lease_until IS NULL
        ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED
    ) AS run
    WHERE closed_at < :before
    LIMIT :limit
), removed AS (
    DELETE FROM runs WHERE id = ANY(ARRAY(SELECT id FROM ended UNION ALL SELECT id FROM of_closed))
    RETURNING id, partner_id, due_at, schedule_id, cycle, coalesce(external_id, labels) IS NOT NULL AS has_terms
), their_terms AS (
    DELETE FROM run_terms USING removed
    WHERE has_terms AND (run_terms.partner_id, run_terms.due_at, run_id) = (removed.partner_id, removed.due_at, id)
), their_cycles AS (
    DELETE FROM cycles USING removed WHERE cycles.schedule_id = removed.schedule_id AND cycles.cycle = removed.cycle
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
            AND (SELECT true FROM runs WHERE job_id = jobs.id ORDER BY due_at LIMIT 1) IS NULL
        LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
), their_targets AS (
    DELETE FROM targets WHERE job_id = ANY(ARRAY(SELECT id FROM removed))
)
SELECT count(*) FROM removed;
