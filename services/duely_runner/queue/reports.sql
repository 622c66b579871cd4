-- name: is_repeat$
-- One that names no step cannot be told from an earlier one with the same words, whichever step waits by now.
SELECT EXISTS (
    SELECT FROM history
    WHERE run_id = :run_id AND kind = 'report' AND try_number = :try_number AND outcome = :outcome AND final >= :final
        AND ((step IS NOT DISTINCT FROM :step AND names_step >= :names_step)
            OR (NOT :names_step AND result IS NOT DISTINCT FROM :result AND error IS NOT DISTINCT FROM :reason))
);

-- name: add!
INSERT INTO history (
    run_id, kind, attempt, started_at, finished_at, outcome, error, key_id, try_number, step, names_step, final, result
) VALUES (:run_id, 'report', :attempt, :now, :now, :outcome, :reason, :key_id, :try_number, :step, :names_step, :final, :result);

-- name: latest
SELECT {Report} FROM (
    SELECT *, error AS reason, EXISTS (
        SELECT FROM history
        WHERE run_id = :run_id AND kind = 'report' AND outcome = 'applied' AND try_number <> report.try_number
            AND (step = report.step OR NOT report.names_step)
    ) AS another_try_applied
    FROM history AS report WHERE run_id = :run_id AND kind = 'report' ORDER BY position DESC LIMIT :count
) AS latest
ORDER BY position;

-- name: has_step$
SELECT EXISTS (SELECT FROM steps WHERE run_id = :run_id AND name = :name);

-- name: note_heartbeat!
UPDATE live_runs SET heartbeat_at = clock_timestamp(), progress = coalesce(:progress, progress) WHERE id = :run_id;
