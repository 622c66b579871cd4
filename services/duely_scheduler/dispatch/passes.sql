-- name: seconds_until_due$
SELECT extract(epoch FROM min(wake_at) - clock_timestamp())::float8 FROM schedules WHERE wake_at >= :mark;

-- name: look
SELECT min(wake_at) AS first_at, (count(*) > :limit OR sum(bytes) > :bytes) IS TRUE AS is_crowded,
    extract(epoch FROM clock_timestamp() - statement_timestamp())::float AS took
FROM (
    SELECT wake_at, octet_length(payload) + octet_length(plan) + coalesce(octet_length(labels), 0) AS bytes
    FROM schedules WHERE wake_at BETWEEN :mark AND :now ORDER BY wake_at LIMIT :limit + 1
) AS due;

-- name: lock_due
-- Rows past the byte limit are locked but not read, and are the first of the next pass.
SELECT {StoredSchedule} FROM (
    SELECT *, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before
    FROM (
        SELECT *, octet_length(payload) + octet_length(plan) + coalesce(octet_length(labels), 0) AS bytes
        FROM schedules WHERE wake_at BETWEEN :first_at AND :now AND id <> ALL(:taken::uuid[])
        ORDER BY wake_at LIMIT :limit FOR UPDATE SKIP LOCKED
    ) AS due
) AS sized
WHERE bytes_before < :bytes;

-- name: forbid_sorting!
-- Statistics cannot foresee a burst. This leaves lock_due_of_each_partner one plan: to walk the index by partner.
SELECT set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true);

-- name: lock_due_of_each_partner
-- Hops from one partner's earliest schedule to the next's, and takes their due ones round by round.
WITH RECURSIVE heads AS (
    (SELECT partner_id, wake_at FROM schedules WHERE wake_at >= :first_at ORDER BY partner_id, wake_at LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads, LATERAL (
        SELECT partner_id, wake_at FROM schedules WHERE wake_at >= :first_at AND partner_id > heads.partner_id
        ORDER BY partner_id, wake_at LIMIT 1
    ) AS next
), partners AS (
    SELECT partner_id FROM heads WHERE wake_at <= :now ORDER BY wake_at LIMIT :limit
), due AS (
    SELECT own.* FROM partners, LATERAL (
        SELECT *, row_number() OVER () AS round,
            octet_length(payload) + octet_length(plan) + coalesce(octet_length(labels), 0) AS bytes FROM (
            -- With `=`, the index by time would give this order too, and Postgres might sift the whole burst.
            SELECT * FROM schedules
            WHERE partner_id >= partners.partner_id AND (partner_id, wake_at) <= (partners.partner_id, :now)
                AND wake_at >= :first_at
            ORDER BY partner_id, wake_at LIMIT :limit / (SELECT count(*) FROM partners) FOR UPDATE SKIP LOCKED
        ) AS locked
    ) AS own
)
SELECT {StoredSchedule} FROM due
WHERE (SELECT sum(bytes) FROM due) <= :bytes OR id = ANY(ARRAY(
    SELECT id FROM (
        SELECT id, sum(bytes) OVER (ORDER BY round, bytes ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before FROM due
    ) AS sized
    WHERE bytes_before < :bytes
));

-- name: lock_if_due
SELECT {StoredSchedule} FROM schedules WHERE id = ANY(:ids::uuid[]) AND wake_at <= :now
ORDER BY wake_at FOR UPDATE SKIP LOCKED;

-- name: postpone!
UPDATE schedules SET wake_at = :until, failures = failures + 1 WHERE id = :id AND wake_at <= :now;

-- name: pause_with_error$
WITH expected AS (
    -- Nobody asked for this pause, so the next cycle is still expected.
    INSERT INTO deadlines (schedule_id, nominal_at, due_at, deadline)
    SELECT id, next_nominal_at, next_at, next_at + expect_done_within FROM schedules
    WHERE id = :id AND next_at + expect_done_within IS NOT NULL
    ON CONFLICT DO NOTHING
)
UPDATE schedules
SET state = 'paused', error = :error, paused_until = NULL, wake_at = NULL, next_at = NULL, sequence = next_sequence(sequence)
WHERE id = :id
RETURNING sequence;
