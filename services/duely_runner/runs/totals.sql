-- name: latest
-- Payloads are left out once they have come to `:most_bytes`. octet_length does not fetch them.
SELECT job_id, state, error, record_count IS NOT NULL AS has_records,
    CASE WHEN sum(octet_length(payload)) OVER (ORDER BY due_at DESC, id DESC) <= :most_bytes THEN payload END AS payload
FROM (
    SELECT * FROM matching_runs(:partner_id, :job_ids, :schedule_id, :external_ids, :batch_id, :state, :pairs, :since,
        :until, :finished_from, :finished_until, :cause)
    WHERE :ids::uuid[] IS NULL OR id = ANY(:ids)
    ORDER BY due_at DESC, id DESC
    LIMIT :limit
) AS some_runs
ORDER BY due_at DESC, id DESC;
