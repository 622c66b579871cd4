-- name: newest
-- With the filters whose indexes are in the order of the list.
SELECT id, created_at FROM (
    SELECT id, partner_id, created_at, owner, overdue_since, false AS is_deleted FROM schedules
    UNION ALL
    SELECT id, partner_id, created_at, owner, NULL, true FROM deleted_schedules
) AS every
WHERE partner_id = :partner_id AND is_deleted = ANY(:deleted::bool[]) AND (created_at, id) < (:before_at, :before_id)
    AND (cardinality(:owners::text[]) = 1 IS NOT TRUE OR owner = (:owners)[1])
    AND (:overdue::bool IS NOT TRUE OR overdue_since IS NOT NULL)
ORDER BY created_at DESC, id DESC
LIMIT :most;

-- name: newest_among
SELECT id, created_at FROM unnest(:ids::uuid[]) AS given, LATERAL (
    SELECT id, created_at FROM schedules WHERE id = given
    UNION ALL
    SELECT id, created_at FROM deleted_schedules WHERE id = given
    LIMIT 1
) AS own
WHERE (created_at, id) < (:before_at, :before_id)
ORDER BY created_at DESC, id DESC;

-- name: of_rarest_filter$
-- Ids that include every match, or null if no filter has fewer than `:most`. Some may be of other partners.
-- Each ORDER BY is that of the index which is meant, so that the LIMIT bounds what is read.
WITH sides (ids) AS MATERIALIZED (
    SELECT ARRAY(
        (SELECT id FROM schedules WHERE job_id = ANY(:job_ids::uuid[]) AND state <> 'done' AND error IS NULL
            ORDER BY job_id LIMIT :most)
        UNION ALL
        (SELECT id FROM schedules WHERE job_id = ANY(:job_ids) AND state <> 'done' AND error IS NOT NULL
            ORDER BY job_id LIMIT :most)
        UNION ALL
        (SELECT id FROM schedules WHERE partner_id = :partner_id AND state = 'done' AND job_id = ANY(:job_ids)
            ORDER BY job_id, job LIMIT :most)
        UNION ALL
        (SELECT id FROM schedules WHERE partner_id = :partner_id AND state <> 'active' AND job = ANY(:job_names::text[])
            ORDER BY state, job_id, job LIMIT :most)
        UNION ALL
        (SELECT id FROM deleted_schedules WHERE partner_id = :partner_id AND job_id = ANY(:job_ids)
            AND true = ANY(:deleted::bool[]) ORDER BY job_id, job LIMIT :most)
        UNION ALL
        (SELECT id FROM deleted_schedules WHERE partner_id = :partner_id AND job = ANY(:job_names)
            AND true = ANY(:deleted) ORDER BY job_id, job LIMIT :most)
    ) WHERE :job_ids IS NOT NULL OR :job_names IS NOT NULL
    UNION ALL
    SELECT ARRAY(
        (SELECT own.id FROM unnest(:states::text[]) AS wanted, LATERAL (
            SELECT id FROM schedules WHERE partner_id = :partner_id AND state <> 'active' AND state = wanted
            ORDER BY job_id, job LIMIT :most
        ) AS own)
        UNION ALL
        (SELECT id FROM schedules WHERE 'active' = ANY(:states) AND state <> 'done' AND error IS NULL
            ORDER BY job_id LIMIT :most)
        UNION ALL
        (SELECT id FROM schedules WHERE 'active' = ANY(:states) AND state <> 'done' AND error IS NOT NULL
            ORDER BY job_id LIMIT :most)
        UNION ALL
        (SELECT id FROM deleted_schedules WHERE 'deleted' = ANY(:states) AND partner_id = :partner_id
            ORDER BY created_at, id LIMIT :most)
    ) WHERE :states IS NOT NULL
    UNION ALL
    SELECT ARRAY(
        SELECT id FROM schedules WHERE partner_id = :partner_id AND external_id = ANY(:external_ids::text[])
        UNION ALL
        SELECT id FROM deleted_schedules WHERE partner_id = :partner_id AND external_id = ANY(:external_ids)
    ) WHERE :external_ids IS NOT NULL
    UNION ALL
    SELECT ARRAY(
        SELECT own.id FROM unnest(:owners::text[]) AS wanted, LATERAL (
            (SELECT id FROM schedules WHERE partner_id = :partner_id AND owner = wanted
                ORDER BY created_at, id LIMIT :most)
            UNION ALL
            (SELECT id FROM deleted_schedules WHERE partner_id = :partner_id AND owner = wanted
                ORDER BY created_at, id LIMIT :most)
        ) AS own
        LIMIT :most
    ) WHERE :owners IS NOT NULL
    UNION ALL
    SELECT ARRAY(
        SELECT id FROM schedules WHERE partner_id = :partner_id AND overdue_since IS NOT NULL
        ORDER BY created_at, id LIMIT :most
    ) WHERE :overdue::bool
    UNION ALL
    -- `scheduled` is in no index, since every dispatch would write to that.
    SELECT ARRAY(
        (SELECT schedule_id FROM last_runs WHERE state <> 'done' AND state = ANY(array_remove(:last_states::text[], 'done'))
            ORDER BY state LIMIT :most)
        UNION ALL
        (SELECT schedule_id FROM last_runs WHERE 'done' = ANY(:last_states) LIMIT :most)
    ) WHERE 'scheduled' <> ALL(:last_states)
)
SELECT ids FROM sides WHERE cardinality(ids) < :most ORDER BY cardinality(ids) LIMIT 1;

-- name: matching$
-- The places in `:ids`, from 1, of the first that meet every filter.
SELECT ARRAY(
    SELECT number FROM unnest(:ids::uuid[]) WITH ORDINALITY AS given (id, number), LATERAL (
        SELECT id, partner_id, job_id, job, state, external_id, owner, overdue_since, last_run_due_at, last_run_nominal_at
        FROM schedules WHERE id = given.id AND false = ANY(:deleted::bool[])
        UNION ALL
        SELECT id, partner_id, job_id, job, state, external_id, owner, overdue_since, last_run_due_at, last_run_nominal_at
        FROM deleted_schedules WHERE id = given.id AND true = ANY(:deleted)
        LIMIT 1
    ) AS own
    WHERE partner_id = :partner_id
        AND (:job_ids::uuid[] IS NULL AND :job_names::text[] IS NULL
            OR job_id = ANY(:job_ids) OR job = ANY(:job_names) AND state <> 'active')
        AND (:states::text[] IS NULL OR state = ANY(:states))
        AND (:external_ids::text[] IS NULL OR external_id = ANY(:external_ids))
        AND (:owners::text[] IS NULL OR owner = ANY(:owners))
        AND (:overdue::bool IS NULL OR (overdue_since IS NOT NULL) = :overdue)
        AND (:last_states::text[] IS NULL OR coalesce((
            SELECT state FROM last_runs
            WHERE schedule_id = own.id AND (due_at, nominal_at) < (last_run_due_at, last_run_nominal_at) IS NOT TRUE
        ), CASE WHEN last_run_due_at IS NOT NULL THEN 'scheduled' END) = ANY(:last_states))
    ORDER BY number
    LIMIT :limit
);

-- name: read
SELECT {StoredSchedule}, now() AS now, deleted_at, false AS has_next, '' AS cursor FROM (
    SELECT own.*, number, sum(size) OVER (ORDER BY number) - size AS bytes_before
    FROM unnest(:ids::uuid[]) WITH ORDINALITY AS given (id, number), LATERAL (
        SELECT {StoredSchedule}, NULL::timestamptz AS deleted_at FROM schedules WHERE id = given.id
        UNION ALL
        SELECT {StoredSchedule}, deleted_at FROM deleted_schedules WHERE id = given.id
        LIMIT 1
    ) AS own, LATERAL (SELECT octet_length(payload) + octet_length(plan) AS size) AS sized
) AS page
WHERE bytes_before < :page_bytes
ORDER BY number;
