-- name: to_doubt$
-- By the indexes that hold no run that is done. A queued run keeps its place, and is doubted when it is released.
SELECT ARRAY(
    SELECT id FROM runs
    WHERE (ready_at IS NOT NULL OR lease_until IS NOT NULL OR state IN ('waiting', 'retrying', 'needs_review'))
        AND least(due_at, nominal_at, origin_at) <= :until AND (doubted_until >= :until) IS NOT TRUE
    LIMIT :limit
);

-- name: lock
SELECT {runs.StoredRun}, (SELECT name FROM jobs WHERE id = job_id) AS job, statement_timestamp() AS now
FROM runs WHERE id = ANY(:ids::uuid[])
ORDER BY id FOR UPDATE;

-- name: count_in_doubt$
-- A handler's run counts until one of its steps has been found not applied, and again while a later one is open.
SELECT count(*) FROM runs
WHERE EXISTS (SELECT FROM findings)
    AND (ready_at IS NOT NULL OR lease_until IS NOT NULL OR state IN ('waiting', 'retrying', 'needs_review')
        OR (state = 'scheduled' AND ready_at IS NULL))
    AND ((forgotten AND (unsettled OR state = 'needs_review' OR step_state::json -> 'unproven' IS NOT NULL))
        OR (least(due_at, nominal_at, origin_at) <= :until::timestamptz AND (doubted_until >= :until) IS NOT TRUE));
