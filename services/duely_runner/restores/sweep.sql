-- name: to_doubt$
-- A queued run keeps its place, and is doubted when it is released.
SELECT ARRAY(
    SELECT id FROM live_runs
    WHERE (ready_at IS NOT NULL OR lease_until IS NOT NULL OR state IN ('waiting', 'retrying', 'needs_review'))
        AND least(due_at, nominal_at, origin_at) <= :until AND (doubted_until >= :until) IS NOT TRUE
    LIMIT :limit
);

-- name: count_in_doubt$
-- A handler's run counts until one of its steps has been found not applied, and again while a later one is open.
SELECT count(*) FROM live_runs
WHERE EXISTS (SELECT FROM findings)
    AND ((forgotten AND (unsettled OR state = 'needs_review' OR step_state::json -> 'unproven' IS NOT NULL))
        OR (least(due_at, nominal_at, origin_at) <= :until::timestamptz AND (doubted_until >= :until) IS NOT TRUE));
