-- name: add!
INSERT INTO deadlines (schedule_id, nominal_at, due_at, deadline)
SELECT * FROM unnest(:ids::uuid[], :times::timestamptz[], :due_ats::timestamptz[], :deadlines::timestamptz[])
ON CONFLICT DO NOTHING;

-- name: follow_edit!
WITH edited AS (
    SELECT id FROM schedules WHERE id = :id AND expect_done_within IS DISTINCT FROM :within::interval
), moved AS (
    UPDATE deadlines SET deadline = due_at + :within FROM edited WHERE schedule_id = id AND :within IS NOT NULL
), dropped AS (
    DELETE FROM deadlines USING edited WHERE schedule_id = id AND :within IS NULL
)
UPDATE last_runs SET missed_at = NULL, recovering = false FROM edited WHERE schedule_id = id AND :within IS NULL;

-- name: add_undispatched!
-- Only while nothing dispatches. In a burst this would read the whole backlog, whose deadlines are on their way.
INSERT INTO deadlines (schedule_id, nominal_at, due_at, deadline)
SELECT id, next_nominal_at, next_at, next_at + expect_done_within FROM schedules
WHERE (SELECT last_at FROM dispatch_clock) < :now::timestamptz - :shortest::interval
    AND wake_at <= :now AND next_at + expect_done_within <= :now AND overdue_since IS NULL
    AND NOT EXISTS (
        SELECT FROM suspensions
        WHERE partner_id = schedules.partner_id AND since <= next_at AND next_at < coalesce(until, 'infinity')
    )
LIMIT :limit FOR KEY SHARE OF schedules SKIP LOCKED
ON CONFLICT DO NOTHING;
