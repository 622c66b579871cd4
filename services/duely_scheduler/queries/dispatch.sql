-- name: seconds_until_due$
SELECT extract(epoch FROM min(next_at) - clock_timestamp())::float8 FROM schedules WHERE state = 'active';

-- name: lock_due
-- Rows past the byte limit are locked but not read, and are the first of the next pass.
WITH due AS (
    SELECT id, partner_id, job_id, job, external_id, payload, kind, rule, timezone, start_at, start_fold,
           next_nominal_at, next_at, sequence
    FROM schedules
    WHERE state = 'active' AND next_at <= coalesce(:now::timestamptz, now())
    ORDER BY next_at
    LIMIT :limit
    FOR UPDATE SKIP LOCKED
), sized AS (
    SELECT *,
           sum(octet_length(payload)) OVER (ORDER BY next_at ROWS UNBOUNDED PRECEDING) - octet_length(payload)
               AS bytes_before
    FROM due
)
SELECT *, coalesce(:now::timestamptz, now()) AS now FROM sized WHERE bytes_before < :bytes;

-- name: record_and_advance$
-- Returns the schedules whose occurrence was recorded before, and so must not be sent again.
WITH step AS (
    SELECT *
    FROM unnest(
        :ids::uuid[], :run_ids::uuid[], :states::text[], :nominal_ats::timestamptz[], :due_ats::timestamptz[],
        :errors::text[]
    ) AS step (id, run_id, state, nominal_at, due_at, error)
), advanced AS (
    UPDATE schedules
    SET last_nominal_at = next_nominal_at, last_at = next_at,
        next_nominal_at = step.nominal_at, next_at = step.due_at,
        state = step.state, error = step.error, sequence = sequence + (step.state <> 'active')::integer
    FROM step
    WHERE schedules.id = step.id
    RETURNING schedules.id, last_nominal_at, partner_id, last_at, step.run_id
), recorded AS (
    INSERT INTO occurrences (schedule_id, nominal_at, partner_id, due_at, run_id)
    SELECT * FROM advanced
    ON CONFLICT DO NOTHING
    RETURNING schedule_id
)
SELECT array(SELECT id FROM step EXCEPT SELECT schedule_id FROM recorded);
