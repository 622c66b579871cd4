-- name: of
SELECT {Heard} FROM last_runs WHERE schedule_id = ANY(:ids::uuid[]) AND state IS NOT NULL;

-- name: record!
-- Each value only moves forward, so the order of messages and their repeats do not matter. Rows are locked by id.
WITH news AS (
    SELECT * FROM unnest(
        spread(:ids::uuid[], :rows), spread(:times::timestamptz[], :rows), spread(:sequences::int[], :rows),
        spread(:states::text[], :rows), spread(:due_ats::timestamptz[], :rows), spread(:ats::timestamptz[], :rows)
    ) AS news (schedule_id, nominal_at, sequence, state, due_at, at)
), met AS (
    DELETE FROM deadlines WHERE (schedule_id, nominal_at) IN (
        SELECT own.* FROM news, LATERAL (
            SELECT schedule_id, nominal_at FROM deadlines
            WHERE (schedule_id, nominal_at) = (news.schedule_id, news.nominal_at) AND deadline >= news.at
            FOR UPDATE SKIP LOCKED
        ) AS own
        WHERE state IN ('done', 'reversed') AND (SELECT min(deadline) FROM deadlines) IS NOT NULL
    )
)
INSERT INTO last_runs AS kept (schedule_id, due_at, nominal_at, sequence, state, success_at, success_due_at)
SELECT DISTINCT ON (schedule_id) schedule_id, due_at, nominal_at, sequence, state,
    max(at) FILTER (WHERE state = 'done') OVER own, max(due_at) FILTER (WHERE state = 'done') OVER own
FROM news WINDOW own AS (PARTITION BY schedule_id)
ORDER BY schedule_id, due_at DESC, nominal_at DESC, sequence DESC
ON CONFLICT (schedule_id) DO UPDATE SET
    (due_at, nominal_at, sequence, state) = (
        SELECT * FROM (VALUES
            (kept.due_at, kept.nominal_at, kept.sequence, kept.state),
            (excluded.due_at, excluded.nominal_at, excluded.sequence, excluded.state)
        ) AS either
        ORDER BY 1 DESC NULLS LAST, 2 DESC, 3 DESC LIMIT 1
    ),
    success_at = greatest(kept.success_at, excluded.success_at),
    success_due_at = greatest(kept.success_due_at, excluded.success_due_at),
    recovering = kept.recovering OR (excluded.success_at > kept.missed_at) IS TRUE;
