-- name: note_batches!
INSERT INTO recalled_batches (id, partner_id, cancelled)
SELECT id, (array_agg(partner_id))[1], max(cancelled)
FROM unnest(:ids::uuid[], :partner_ids::uuid[], :cancelled::int[]) AS told (id, partner_id, cancelled) GROUP BY id
ON CONFLICT (id) DO UPDATE SET cancelled = greatest(recalled_batches.cancelled, excluded.cancelled),
    partner_id = coalesce(recalled_batches.partner_id, excluded.partner_id);

-- name: note_records!
INSERT INTO recalled_records (batch_id, first_index, last_index, message)
VALUES (:batch_id, :first_index, :last_index, :message);

-- name: note_event!
INSERT INTO recalled_batches (id, partner_id, sequence, event) VALUES (:id, :partner_id, :sequence, :event)
ON CONFLICT (id) DO UPDATE SET sequence = excluded.sequence, event = excluded.event
WHERE excluded.sequence >= recalled_batches.sequence;

-- name: note_manifest!
INSERT INTO recalled_batches (id, partner_id, manifest) VALUES (:id, :partner_id, :manifest)
ON CONFLICT (id) DO UPDATE SET manifest = excluded.manifest;

-- name: forget!
WITH of_batches_left_out AS (DELETE FROM recalled_records) DELETE FROM recalled_batches;

-- name: note_to_do!
UPDATE recalled_batches SET to_do = :code WHERE id = :id;
