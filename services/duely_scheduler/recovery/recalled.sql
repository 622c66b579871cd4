-- name: lock
SELECT {StoredSchedule} FROM schedules WHERE id = ANY(:ids::uuid[]) ORDER BY id FOR UPDATE;

-- name: never_deleted$
SELECT ARRAY(
    SELECT wanted FROM unnest(:ids::uuid[]) AS wanted WHERE NOT EXISTS (SELECT FROM deleted_schedules WHERE id = wanted)
);

-- name: put_used_keys!
-- An empty reply stands for one that was lost.
INSERT INTO idempotency_keys (owner, key, fingerprint, reply)
SELECT *, '' FROM unnest(:owners::uuid[], :keys::text[], :fingerprints::bytea[])
ON CONFLICT DO NOTHING;
