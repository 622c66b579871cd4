-- name: add!
INSERT INTO search_terms (id, partner_id, terms, pairs)
SELECT id, partner_id, terms::text[], pairs::text[]
FROM unnest(:ids::uuid[], :partner_ids::uuid[], :terms::text[], :pairs::text[]) AS new (id, partner_id, terms, pairs);

-- name: update!
UPDATE search_terms SET terms = :terms, pairs = :pairs
WHERE id = :id AND (terms, pairs) <> (:terms::text[], :pairs::text[]);

-- name: page
-- Each OFFSET keeps its subquery a step of a nested loop, which goes from the newest block back until the page is full.
SELECT {StoredSchedule}, now() AS now, has_next, deleted_at, position FROM (
    SELECT *, sum(size) OVER listed - size AS bytes_before, lead(true, 1, false) OVER listed AS has_next
    FROM (
        SELECT own.*, position, octet_length(payload) + octet_length(plan) AS size
        FROM generate_series(least((SELECT last_value FROM search_terms_position_seq), :before) / 8192, 0, -1) AS block,
        LATERAL (
            SELECT id, position FROM search_terms
            WHERE search_keys(id, partner_id, position / 8192, terms, pairs)
                    @@ format(:keys::text, left(:partner_id::uuid::text, 4) || block)::tsquery
                AND partner_id = :partner_id AND position < :before
                AND (strpos(array_to_string(terms, chr(10)), :text::text) > 0 OR starts_with(id::text, :text))
            ORDER BY position DESC OFFSET 0
        ) AS found,
        LATERAL (
            SELECT * FROM (
                SELECT {StoredSchedule}, NULL::timestamptz AS deleted_at, false AS is_deleted FROM schedules
                UNION ALL
                SELECT {StoredSchedule}, deleted_at, true FROM deleted_schedules
            ) AS every
            WHERE id = found.id AND is_deleted = ANY(:deleted::bool[])
                AND (:jobs::text[] IS NULL OR job = ANY(:jobs) OR job_id::text = ANY(:jobs))
                AND (:states::text[] IS NULL OR state = ANY(:states))
                AND (:external_ids::text[] IS NULL OR external_id = ANY(:external_ids))
                AND (:owners::text[] IS NULL OR owner = ANY(:owners))
                AND (:overdue::bool IS NULL OR (overdue_since IS NOT NULL) = :overdue)
                AND (:last_states::text[] IS NULL OR coalesce((
                    SELECT state FROM last_runs
                    WHERE schedule_id = every.id AND (due_at, nominal_at) < (last_run_due_at, last_run_nominal_at) IS NOT TRUE
                ), CASE WHEN last_run_due_at IS NOT NULL THEN 'scheduled' END) = ANY(:last_states))
            OFFSET 0
        ) AS own
        LIMIT :limit
    ) AS page
    WINDOW listed AS (ORDER BY position DESC)
) AS sized
WHERE bytes_before < :page_bytes
ORDER BY position DESC;
