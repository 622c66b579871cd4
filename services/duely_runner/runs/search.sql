-- name: count_terms$
SELECT count(*) FROM (
    SELECT FROM days_with_terms(:partner_id, :since, :until) AS days, LATERAL (
        SELECT FROM run_terms WHERE partner_id = :partner_id AND day = days.day AND term >= :first AND term < :last
        ORDER BY term LIMIT :most
    ) AS of_day
    LIMIT :most
) AS some_terms;

-- name: ids_between$
SELECT ARRAY(SELECT id FROM ended_runs WHERE id BETWEEN :id_from AND :id_to ORDER BY id LIMIT :limit);

-- name: matches_among
-- Those of these runs that pass the whole filter.
SELECT run.due_at, wanted AS id, run.state FROM unnest(:ids::uuid[]) AS wanted, matching_run(
        wanted, :partner_id, :job_ids, :schedule_id, :external_ids, :batch_id, :states, :pairs, :since, :until,
        :finished_from, :finished_until, :cause
    ) AS run
WHERE :q_from::bytea IS NULL OR wanted BETWEEN :id_from AND :id_to OR (
    SELECT true FROM run_terms
    WHERE (partner_id, due_at, run_id) = (:partner_id, run.due_at, wanted) AND (term >= :q_from AND term < :q_to) IS TRUE
    LIMIT 1
);

-- name: by_term
-- Goes back a day at a time. A day's matches are sorted if they are few. If there are many, the day's terms are read
-- in the order of the list, unless the first match is far down it and sorting is still cheap.
-- Each level keeps the order of the one inside it, so LIMIT stops them all.
WITH hits AS (
    SELECT due_at, run_id
    FROM days_with_terms(:partner_id, :since, least(:until, :before_at::timestamptz)) AS days,
    LATERAL (
        -- One bound, so that a scan starts at it.
        SELECT least(ends, :before_at) AS at,
            CASE WHEN :before_at < ends THEN :before_id ELSE '00000000-0000-0000-0000-000000000000'::uuid END AS id
        FROM least((days.day + 1)::timestamptz, :until + interval '1 microsecond') AS ends
        OFFSET 0
    ) AS top,
    LATERAL (
        SELECT CASE WHEN (
            SELECT true FROM run_terms WHERE partner_id = :partner_id AND day = days.day AND term >= :first AND term < :last
            ORDER BY term OFFSET :many::int LIMIT 1
        ) THEN (
            SELECT true FROM (
                SELECT term FROM run_terms WHERE partner_id = :partner_id AND (due_at, run_id) < (top.at, top.id)
                ORDER BY due_at DESC, run_id DESC LIMIT :many
            ) AS nearest
            WHERE term >= :first AND term < :last LIMIT 1
        ) OR (
            SELECT true FROM run_terms WHERE partner_id = :partner_id AND day = days.day AND term >= :first AND term < :last
            ORDER BY term OFFSET 25 * :many LIMIT 1
        ) END IS TRUE AS is_common
        OFFSET 0
    ) AS sample,
    LATERAL (
        (
            SELECT DISTINCT due_at, run_id FROM (
                SELECT due_at, run_id FROM run_terms
                WHERE NOT is_common AND partner_id = :partner_id AND day = days.day AND term >= :first AND term < :last
                ORDER BY term OFFSET 0
            ) AS few
            WHERE (due_at, run_id) < (top.at, top.id)
            ORDER BY due_at DESC, run_id DESC
        ) UNION ALL (
            SELECT DISTINCT ON (due_at, run_id) due_at, run_id FROM run_terms
            WHERE is_common AND partner_id = :partner_id AND (term >= :first AND term < :last) IS TRUE
                AND due_at >= greatest(days.day::timestamptz, :since) AND (due_at, run_id) < (top.at, top.id)
            ORDER BY due_at DESC, run_id DESC
        )
    ) AS of_day
    LIMIT :step::bigint
)
SELECT due_at, run_id AS id FROM hits;
