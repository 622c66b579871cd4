-- Most runs are done at their first attempt. That attempt, which began at `started_at`, is kept here and not in `history`.
ALTER TABLE runs ADD first_ended_at timestamptz, ADD first_status integer, ADD first_version bigint;

CREATE VIEW whole_history AS
SELECT run_id, position, kind, attempt, started_at, finished_at, outcome, status, error, job_version, key_id, key_name,
    decided_by, note, try_number, step, final, result
FROM history
UNION ALL
SELECT id, 0, 'attempt', 1, started_at, first_ended_at, 'success', first_status, NULL, first_version, NULL, NULL,
    NULL, NULL, NULL, NULL, NULL, NULL
FROM runs WHERE first_ended_at IS NOT NULL;
