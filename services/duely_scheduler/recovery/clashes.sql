-- name: unsure
SELECT {_Unsure} FROM idempotency_keys
WHERE made IS NOT NULL
    AND (owner, key, fingerprint) IN (SELECT * FROM unnest(:owners::uuid[], :keys::text[], :fingerprints::bytea[]));

-- name: settle!
UPDATE idempotency_keys SET made = NULL WHERE owner = :owner AND key = :key;

-- name: unnamed$
SELECT ARRAY(
    SELECT id FROM unnest(:ids::uuid[]) WITH ORDINALITY AS made (id, position)
    JOIN (SELECT id, external_id FROM schedules UNION ALL SELECT id, external_id FROM deleted_schedules) AS own USING (id)
    WHERE external_id IS NULL ORDER BY position
);

-- name: strayed_at$
SELECT min(until) FROM findings WHERE cause IN ('empty_kafka', 'other_kafka') AND resumed_at IS NULL;
