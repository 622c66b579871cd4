-- name: find
SELECT {StoredSchedule}, now() AS now FROM schedules WHERE id = :id AND partner_id = :partner_id;

-- name: page
SELECT {StoredSchedule}, now() AS now, has_next FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT *, octet_length(payload) + octet_length(plan) AS size
        FROM schedules
        WHERE partner_id = :partner_id
          AND (:job::text IS NULL OR job = :job OR job_id::text = lower(:job))
          AND (:state::text IS NULL OR state = :state)
          AND (:external_ids::text[] IS NULL OR external_id = ANY(:external_ids))
          AND (created_at, id) < (:before_at, :before_id)
        ORDER BY created_at DESC, id DESC
        LIMIT :limit
    ) AS page
    WINDOW listed AS (ORDER BY created_at DESC, id DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY created_at DESC, id DESC;

-- name: known
-- One statement, so that a schedule which is being deleted is found in one table or the other.
SELECT external_id, id FROM schedules WHERE partner_id = :partner_id AND external_id = ANY(:external_ids::text[])
UNION ALL
SELECT external_id, NULL FROM deleted_external_ids WHERE partner_id = :partner_id AND external_id = ANY(:external_ids)
ORDER BY id NULLS FIRST;

-- name: stored_bytes$
-- About what it takes to load these, with their rows in `cycles`.
SELECT coalesce(sum(octet_length(payload) + octet_length(plan)), 0)
    + 200 * (SELECT count(*) FROM cycles WHERE schedule_id = ANY(:ids::uuid[]))
FROM schedules WHERE id = ANY(:ids);

-- name: update_settings!
UPDATE schedules SET
    job_id = :job_id, job = :job, external_id = :external_id, payload = :payload, max_runs = :max_runs,
    on_missed = :on_missed, missed_after = :missed_after, overlap = :overlap, remind_before = :remind_before,
    pause_after_failures = :pause_after_failures, backfill_after = :backfill_after, version = :version
WHERE id = :id;

-- name: delete
WITH deleted AS (
    DELETE FROM schedules WHERE id = ANY(:ids::uuid[]) AND partner_id = :partner_id
    RETURNING id, partner_id, job_id, job, external_id, sequence + 1 AS sequence
), remembered AS (
    INSERT INTO deleted_external_ids SELECT partner_id, external_id FROM deleted WHERE external_id IS NOT NULL
    ON CONFLICT DO NOTHING
)
SELECT {Subject}, clock_timestamp() AS now FROM deleted;
