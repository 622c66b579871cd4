-- name: finished
SELECT name, result FROM steps WHERE run_id = :run_id AND finished_at IS NOT NULL AND (:with_undone OR NOT undone);

-- name: write_if_ours$
-- The run's own row says which steps are open, so that whoever locks it next cannot miss an intent.
-- With no lease token, the caller holds the run's lock.
WITH run AS (
    UPDATE live_runs SET step_state = :step_state
    WHERE id = :run_id AND (:lease_token::int IS NULL OR (lease_token = :lease_token AND lease_until IS NOT NULL))
    RETURNING id, attempt
), begun AS (
    INSERT INTO steps (run_id, name, once, repeatable, attempt)
    SELECT id, :name, :once, :repeatable, attempt FROM run WHERE :what::text = 'begun'
    ON CONFLICT (run_id, name) DO UPDATE SET once = excluded.once, repeatable = excluded.repeatable,
        attempt = excluded.attempt, started_at = now(), finished_at = NULL, result = NULL, undone = false
), finished AS (
    INSERT INTO steps (run_id, name, once, repeatable, attempt, finished_at, result)
    SELECT id, :name, :once, :repeatable, attempt, now(), :result FROM run WHERE :what = 'finished'
    ON CONFLICT (run_id, name) DO UPDATE SET finished_at = now(),
        result = coalesce(nullif(:result, 'null'), steps.result, 'null')
), abandoned AS (
    DELETE FROM steps USING run WHERE :what = 'abandoned' AND run_id = run.id AND name = :name
), undone AS (
    -- What was worked out from its result goes with it.
    UPDATE steps SET undone = true FROM run
    WHERE :what = 'undone' AND run_id = run.id AND (name = :name OR (
        repeatable AND started_at >= (SELECT finished_at FROM steps WHERE run_id = run.id AND name = :name)
    ))
)
SELECT count(*) > 0 FROM run;

-- name: forget_repeatable!
-- Those after the last step that has had an effect, since that one was built on the steps before it.
DELETE FROM steps WHERE run_id = :run_id AND repeatable AND started_at >= (
    SELECT coalesce(max(finished_at), '-infinity') FROM steps WHERE run_id = :run_id AND NOT repeatable AND NOT undone
);
