-- name: stretch
-- Messages that Kafka has dropped never became runs, so the runner has forgotten nothing then.
SELECT
    (SELECT max(until) FROM findings WHERE service = 'runner' AND cause <> 'dropped_messages' AND NOT nothing_lost) AS until,
    (
        SELECT max(until) FROM findings
        WHERE service IN ('scheduler', 'batch') AND since < removed_before AND NOT nothing_lost
    ) AS others_until,
    removed_before, sequence_floor, EXISTS (SELECT FROM findings WHERE resumed_at IS NULL) AS is_held
FROM retention_mark, progress;

-- name: recalled
SELECT {_Recalled} FROM recalled WHERE run_id = ANY(:ids::uuid[]);

-- name: remove_steps!
DELETE FROM steps WHERE run_id = ANY(:ids::uuid[]);
