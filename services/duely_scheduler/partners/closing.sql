-- name: end_some$
-- With no event and no cancellation: each service ends its own part of a closed partner.
WITH ended AS (
    DELETE FROM schedules WHERE id = ANY(ARRAY(
        SELECT own.id FROM partners, LATERAL (
            SELECT id FROM schedules WHERE partner_id = partners.id
            ORDER BY created_at LIMIT :limit FOR UPDATE SKIP LOCKED
        ) AS own
        WHERE closed_at IS NOT NULL LIMIT :limit
    ))
    RETURNING *
), kept AS (
    INSERT INTO deleted_schedules
    SELECT last.* FROM ended JOIN partners ON partners.id = ended.partner_id,
    jsonb_populate_record(NULL::deleted_schedules, to_jsonb(ended) || jsonb_build_object(
        'state', 'deleted', 'next_at', NULL, 'overdue_since', NULL, 'deleted_at', closed_at
    )) AS last
)
SELECT count(*) FROM ended;

-- name: remove_old$
-- What retention keeps for other partners: external ids, and the history of cycles that ran ahead of their dates.
WITH closed AS (
    SELECT id FROM partners WHERE closed_at < :before
), names AS (
    DELETE FROM deleted_external_ids WHERE (partner_id, external_id) IN (
        SELECT own.* FROM closed, LATERAL (
            SELECT partner_id, external_id FROM deleted_external_ids WHERE partner_id = closed.id
            ORDER BY external_id LIMIT :limit FOR UPDATE SKIP LOCKED
        ) AS own
        LIMIT :limit
    )
    RETURNING 1
), runs AS (
    DELETE FROM occurrences WHERE EXISTS (SELECT FROM closed) AND (schedule_id, nominal_at) IN (
        SELECT schedule_id, nominal_at FROM occurrences WHERE due_at < :before AND partner_id IN (SELECT id FROM closed)
        ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED
    )
    RETURNING 1
), skipped AS (
    DELETE FROM skips WHERE EXISTS (SELECT FROM closed) AND (schedule_id, nominal_at, reason) IN (
        SELECT schedule_id, nominal_at, reason FROM skips WHERE due_at < :before AND partner_id IN (SELECT id FROM closed)
        ORDER BY due_at LIMIT :limit FOR UPDATE SKIP LOCKED
    )
    RETURNING 1
)
SELECT (SELECT count(*) FROM names) + (SELECT count(*) FROM runs) + (SELECT count(*) FROM skipped);
