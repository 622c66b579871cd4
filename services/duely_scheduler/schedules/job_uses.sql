-- name: count$
-- A half for each index, as in `some`.
SELECT count(*) FROM (
    SELECT FROM schedules WHERE partner_id = :partner_id AND job_id = :job_id AND state <> 'done' AND error IS NULL
    UNION ALL
    SELECT FROM schedules WHERE partner_id = :partner_id AND job_id = :job_id AND state <> 'done' AND error IS NOT NULL
) AS live;

-- name: some$
SELECT ARRAY(
    SELECT id FROM schedules WHERE partner_id = :partner_id AND job_id = :job_id AND state <> 'done' AND error IS NULL
    UNION ALL
    SELECT id FROM schedules WHERE partner_id = :partner_id AND job_id = :job_id AND state <> 'done' AND error IS NOT NULL
    LIMIT :limit
);

-- name: lock$
-- In the order in which a bulk update locks them. One that has been given another job meanwhile is left out.
SELECT ARRAY(
    SELECT id FROM schedules WHERE id = ANY(:ids::uuid[]) AND job_id = :job_id AND state <> 'done'
    ORDER BY id FOR UPDATE
);

-- name: jobs_named$
-- Hops from one job to the next in the index.
WITH RECURSIVE named AS (
    (SELECT job_id FROM schedules WHERE state <> 'done' AND error IS NULL AND job_id > :after ORDER BY job_id LIMIT 1)
    UNION ALL
    SELECT next.job_id FROM named, LATERAL (
        SELECT job_id FROM schedules WHERE state <> 'done' AND error IS NULL AND job_id > named.job_id
        ORDER BY job_id LIMIT 1
    ) AS next
)
SELECT ARRAY(SELECT job_id FROM named LIMIT :limit);

-- name: pause
-- A pause that was to end keeps its end, for when the schedule has been given another job.
WITH orphans AS (
    SELECT id, next_nominal_at, next_at, next_at + expect_done_within AS deadline FROM schedules
    WHERE job_id = :job_id AND state <> 'done' AND error IS NULL
    LIMIT :limit FOR UPDATE SKIP LOCKED
), expected AS (
    -- Nobody asked for this pause, so the next cycle is still expected.
    INSERT INTO deadlines (schedule_id, nominal_at, due_at, deadline) SELECT * FROM orphans WHERE deadline IS NOT NULL
    ON CONFLICT DO NOTHING
)
UPDATE schedules
SET state = 'paused', error = :error, wake_at = paused_until, next_at = NULL, sequence = next_sequence(sequence)
WHERE id = ANY(ARRAY(SELECT id FROM orphans))
RETURNING {Subject}, clock_timestamp() AS now;
