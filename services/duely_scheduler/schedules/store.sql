-- name: find
SELECT {StoredSchedule}, now() AS now FROM schedules WHERE id = :id AND partner_id = :partner_id;

-- name: lock
SELECT {StoredSchedule}, now() AS now FROM schedules WHERE id = :id AND partner_id = :partner_id FOR UPDATE;

-- name: was_deleted$
SELECT EXISTS (SELECT FROM deleted_schedules WHERE id = :id AND partner_id = :partner_id);

-- name: known
-- One statement, so that a schedule which is being deleted is found in one table or the other.
SELECT external_id, id FROM schedules WHERE partner_id = :partner_id AND external_id = ANY(:external_ids::text[])
UNION ALL
SELECT external_id, NULL FROM deleted_external_ids WHERE partner_id = :partner_id AND external_id = ANY(:external_ids)
ORDER BY id NULLS FIRST;

-- name: jobs_of$
SELECT ARRAY(
    SELECT DISTINCT job_id FROM schedules WHERE partner_id = :partner_id AND external_id = ANY(:external_ids::text[])
);

-- name: stored_bytes$
-- About what it takes to load these, with their rows in `cycles`.
SELECT coalesce(sum(octet_length(payload) + octet_length(plan)), 0)
    + 200 * (SELECT count(*) FROM cycles WHERE schedule_id = ANY(:ids::uuid[]))
FROM schedules WHERE id = ANY(:ids);

-- name: update_settings!
UPDATE schedules SET
    job_id = :job_id, job = :job, external_id = :external_id, payload = :payload, max_runs = :max_runs,
    on_missed = :on_missed, missed_after = :missed_after, overlap = :overlap, remind_before = :remind_before,
    pause_after_failures = :pause_after_failures, backfill_after = :backfill_after, version = :version,
    labels = :labels, owner = :owner, expect_done_within = :expect_done_within, overdue_since = :overdue_since
WHERE id = :id;

-- name: delete
WITH deleted AS (
    DELETE FROM schedules WHERE id = ANY(:ids::uuid[]) AND partner_id = :partner_id
    RETURNING *
), kept AS (
    INSERT INTO deleted_schedules
    SELECT last.* FROM deleted, jsonb_populate_record(NULL::deleted_schedules, to_jsonb(deleted) || jsonb_build_object(
        'state', 'deleted', 'next_at', NULL, 'overdue_since', NULL, 'deleted_at', now()
    )) AS last
), remembered AS (
    INSERT INTO deleted_external_ids SELECT partner_id, external_id FROM deleted WHERE external_id IS NOT NULL
    ON CONFLICT DO NOTHING
)
SELECT id, partner_id, job_id, job, external_id, next_sequence(sequence) AS sequence, labels, clock_timestamp() AS now FROM deleted;

-- name: remove_deleted$
WITH removed AS (
    DELETE FROM deleted_schedules WHERE id = ANY(ARRAY(
        SELECT id FROM deleted_schedules WHERE deleted_at < :before ORDER BY deleted_at LIMIT :limit FOR UPDATE SKIP LOCKED
    ))
    RETURNING id
), heard AS (
    DELETE FROM last_runs WHERE schedule_id = ANY(ARRAY(SELECT id FROM removed))
), terms AS (
    DELETE FROM search_terms WHERE id = ANY(ARRAY(SELECT id FROM removed))
)
SELECT count(*) FROM removed;
