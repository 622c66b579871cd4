-- name: count_terms$
SELECT count(*) FROM (
    SELECT FROM days_with_terms(:partner_id, :since, :until) AS days, LATERAL (
        SELECT FROM run_terms WHERE partner_id = :partner_id AND day = days.day AND term >= :first AND term < :last
        ORDER BY term LIMIT :most
    ) AS of_day
    LIMIT :most
) AS some_terms;

-- name: by_id
-- Those whose id starts with `q`. Ids are spread evenly, so Postgres knows how many that is.
SELECT due_at, id FROM matching_runs(
    :partner_id, :job_ids, :schedule_id, :external_ids, :batch_id, :state, :pairs, :since, :until,
    :finished_from, :finished_until, :cause
)
WHERE (due_at, id) < (:before_at, :before_id) AND id BETWEEN :id_from AND :id_to
ORDER BY due_at DESC, id DESC
LIMIT :limit;

-- name: by_filter
-- Like `by_term`, this looks at `:step` runs at most. It returns the matches, and the last of a whole step.
SELECT due_at, id, is_match, number = :step AS is_last FROM (
    SELECT *, row_number() OVER () AS number FROM (
        SELECT partner_id, due_at, id, labels FROM matching_runs(
            :partner_id, :job_ids, :schedule_id, :external_ids, :batch_id, :state, NULL, :since, :until,
            :finished_from, :finished_until, :cause
        )
        WHERE (due_at, id) < (:before_at, :before_id)
        ORDER BY due_at DESC, id DESC
        LIMIT :step::bigint
    ) AS some_runs
) AS run, LATERAL (
    SELECT ((:pairs::jsonb[] IS NULL OR labels::jsonb @> ALL(:pairs)) AND (
        :q_from::bytea IS NULL OR id BETWEEN :id_from AND :id_to OR (
            SELECT true FROM run_terms
            WHERE (partner_id, due_at, run_id) = (run.partner_id, run.due_at, run.id)
                AND (term >= :q_from AND term < :q_to) IS TRUE
            LIMIT 1
        )
    )) IS TRUE AS is_match
    OFFSET 0
) AS judged
WHERE is_match OR number = :step
LIMIT :limit;

-- name: by_term
-- Goes back a day at a time. A day's matches are sorted if they are few. If there are many, the day's terms are read
-- in the order of the list, unless the first match is far down it and sorting is still cheap.
-- Each level keeps the order of the one inside it, so LIMIT stops them all.
WITH hits AS (
    SELECT due_at, run_id, row_number() OVER () AS number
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
SELECT hit.due_at, run_id AS id, found.id IS NOT NULL AS is_match, (number = :step) IS TRUE AS is_last
FROM hits AS hit LEFT JOIN LATERAL (
    SELECT due_at, id FROM matching_runs(
        :partner_id, :job_ids, :schedule_id, :external_ids, :batch_id, :state, :pairs, :since, :until,
        :finished_from, :finished_until, :cause
    ) AS run
    WHERE id = hit.run_id AND (:q_from::bytea IS NULL OR id BETWEEN :id_from AND :id_to OR (
        SELECT true FROM run_terms
        WHERE (partner_id, due_at, run_id) = (run.partner_id, run.due_at, run.id) AND term >= :q_from AND term < :q_to
        LIMIT 1
    ))
    LIMIT 1
) AS found ON true
WHERE found.id IS NOT NULL OR number = :step
LIMIT :limit;

-- name: count
SELECT state, count(*) FROM matching_runs(
    :partner_id, :job_ids, :schedule_id, :external_ids, :batch_id, :state, :pairs, :since, :until,
    :finished_from, :finished_until, :cause
) AS run
WHERE id IN (
    SELECT run_id FROM run_terms
    WHERE partner_id = :partner_id AND day = ANY(ARRAY(SELECT day FROM days_with_terms(:partner_id, :since, :until)))
        AND term >= :first AND term < :last
    UNION ALL
    SELECT id FROM runs WHERE id BETWEEN :id_from AND :id_to
)
GROUP BY state;
