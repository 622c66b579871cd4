-- name: latest
-- Payloads are left out once they have come to `:most_bytes`. octet_length does not fetch them.
SELECT job_id, state, error, record_count IS NOT NULL AS has_records,
    CASE WHEN sum(octet_length(payload)) OVER (ORDER BY due_at DESC, id DESC) <= :most_bytes THEN payload END AS payload
FROM runs WHERE id = ANY(:ids::uuid[])
ORDER BY due_at DESC, id DESC;
