ALTER TABLE runs
    ADD step_state text,  -- a StepState as JSON, or null if there is nothing to say
    ADD try_number integer NOT NULL DEFAULT 1,
    ADD try_end text,
    ADD wake_at timestamptz,
    ADD wait_ends_at timestamptz,
    ADD heartbeat_at timestamptz,
    ADD progress text,
    ADD resent boolean NOT NULL DEFAULT false,
    ADD is_last_try boolean NOT NULL DEFAULT false,
    ADD disputed boolean NOT NULL DEFAULT false,
    ADD held_reports integer NOT NULL DEFAULT 0;

UPDATE runs SET step_state = json_build_object(
    'phase', CASE WHEN uses_steps OR open_step IS NOT NULL THEN 'running' ELSE 'unused' END,
    'open', CASE WHEN open_step IS NULL THEN '[]' ELSE json_build_array(
        json_build_object('name', open_step, 'once', true, 'has_check', step_checked)
    ) END,
    'once_steps', (
        SELECT coalesce(json_agg(json_build_object('name', name, 'once', true) ORDER BY finished_at), '[]')
        FROM steps WHERE run_id = runs.id AND once AND finished_at IS NOT NULL
    ),
    'lasting_effects', greatest(step_applied::int, (
        SELECT count(*) FROM steps WHERE run_id = runs.id AND once AND finished_at IS NOT NULL
    ))
)::text
WHERE uses_steps OR open_step IS NOT NULL OR step_applied;

ALTER TABLE runs DROP uses_steps, DROP open_step, DROP step_checked, DROP step_applied;

-- Apart from runs_ready, so that no claim reads what waits for days. The scheduler has a say in the second kind.
CREATE INDEX runs_waking ON runs (wake_at) WHERE wake_at IS NOT NULL AND (state = 'waiting' OR schedule_id IS NULL);
CREATE INDEX runs_with_tries ON runs (wake_at)
    WHERE wake_at IS NOT NULL AND state = 'retrying' AND schedule_id IS NOT NULL;

DROP INDEX runs_overlapping;
CREATE INDEX runs_overlapping ON runs (schedule_id)
    WHERE schedule_id IS NOT NULL AND coalesce(ready_at, lease_until, wake_at) IS NOT NULL;

-- An undone step keeps its result, which a replay needs to reach the undos before it.
ALTER TABLE steps ADD repeatable boolean NOT NULL DEFAULT false, ADD undone boolean NOT NULL DEFAULT false;

-- A report is an entry too. A null try is the first.
ALTER TABLE history ADD try_number integer, ADD step text, ADD names_step boolean, ADD final boolean, ADD result text;

-- `wait` and `declines` are JSON. `got_202_at` is a recent time at which a 202 was taken to mean done.
ALTER TABLE jobs ADD wait text, ADD declines text, ADD got_202_at timestamptz;
