-- name: write!
INSERT INTO outbox (topic, yields, messages, unpacked_bytes)
SELECT :topic, :yields, messages, size
FROM unnest(:rows::bytea[], :sizes::int[]) WITH ORDINALITY AS new (messages, size, position) ORDER BY position;

-- name: has_rows$
SELECT min(id) IS NOT NULL FROM outbox;

-- name: lock_relay$
-- One relay at a time for each outbox keeps the messages of a key in order.
SELECT pg_try_advisory_xact_lock(hashtext('duely.relay.' || current_schema()));

-- name: oldest
-- The first rows, and the first of those that do not yield. Mostly these are the same.
SELECT {OutboxRow} FROM outbox WHERE id = ANY(ARRAY(
    SELECT id FROM (VALUES (true), (false)) AS kind (may_yield), LATERAL (
        SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS bytes_before FROM (
            SELECT id, coalesce(unpacked_bytes, octet_length(messages)) AS bytes FROM outbox
            WHERE may_yield OR NOT yields ORDER BY id LIMIT :limit
        ) AS first_rows
    ) AS sized
    WHERE bytes_before < :bytes
))
ORDER BY id;

-- name: delete_and_count$
WITH deleted AS (DELETE FROM outbox WHERE id = ANY(:ids::bigint[]))
UPDATE progress SET count = count + 1, counted_at = now() RETURNING count;

-- name: age$
SELECT coalesce(extract(epoch FROM now() - (SELECT created_at FROM outbox ORDER BY id LIMIT 1)), 0)::float;
