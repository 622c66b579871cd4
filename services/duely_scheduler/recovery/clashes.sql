-- name: unsure
SELECT {_Unsure} FROM idempotency_keys
WHERE made IS NOT NULL
    AND (owner, key, fingerprint) IN (SELECT * FROM unnest(:owners::uuid[], :keys::text[], :fingerprints::bytea[]));

-- name: settle!
UPDATE idempotency_keys SET made = NULL WHERE owner = :owner AND key = :key;

-- name: unnamed$
SELECT ARRAY(
    SELECT id FROM unnest(:ids::uuid[]) WITH ORDINALITY AS made (id, position)
    JOIN (
        -- A repeat that is parted already has given its `external_id` back.
        SELECT id, external_id FROM schedules WHERE starts_with(error, :parted) IS NOT TRUE
        UNION ALL SELECT id, external_id FROM deleted_schedules
    ) AS own USING (id)
    WHERE external_id IS NULL ORDER BY position
);

-- name: named_as_deleted$
SELECT ARRAY(
    SELECT id FROM schedules WHERE id = ANY(:firsts::uuid[])
        AND external_id IN (SELECT external_id FROM deleted_schedules WHERE id = ANY(:repeats::uuid[]))
);

-- name: repeats
SELECT {_Twins} FROM (
    SELECT DISTINCT ON (id) first, id AS repeat
    FROM unnest(:ids::uuid[], :partners::uuid[], :names::text[], :times::timestamptz[])
        AS forgotten (first, partner_id, external_id, made_at)
    JOIN schedules USING (partner_id, external_id)
    WHERE created_at > made_at ORDER BY id, made_at
) AS twins;

-- name: with_deleted_repeat$
SELECT ARRAY(
    SELECT first FROM unnest(:ids::uuid[], :partners::uuid[], :names::text[], :times::timestamptz[])
        AS forgotten (first, partner_id, external_id, made_at)
    JOIN deleted_external_ids USING (partner_id, external_id)
    JOIN deleted_schedules USING (partner_id, external_id)
    WHERE created_at > made_at
);

-- name: strayed_at$
SELECT min(until) FROM findings WHERE cause IN ('empty_kafka', 'other_kafka') AND resumed_at IS NULL;
